package bank

import (
	"bytes"
	_ "embed"
)

// ServiceKeyVariable is the environment variable in which SiteFileWithAPI expects the service key.
const ServiceKeyVariable = "BANK_API_KEY"

// SiteFile describes the bank to Halfspan. The bank itself never reads it.
//
//go:embed site.yaml
var SiteFile []byte

//go:embed api.yaml
var apiAdditions string

// SiteFileWithAPI returns SiteFile with API access and its operations, list_accounts and pay.
func SiteFileWithAPI() []byte {
	return bytes.Replace(SiteFile, []byte("\noperations:\n"), []byte("\n"+apiAdditions), 1)
}
