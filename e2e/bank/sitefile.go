package bank

import _ "embed"

// SiteFile describes the bank to Halfspan. The bank itself never reads it.
//
//go:embed site.yaml
var SiteFile []byte
