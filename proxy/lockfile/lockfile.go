// Package lockfile reads which of a site's workflows halfspan verify has passed.
package lockfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"halfspan/workflows"
)

// A Lock lists the workflow revisions that passed on staging.
type Lock struct {
	Version   int               `json:"version"`
	Workflows map[string]string `json:"workflows"`
}

// Version is the lock file's format version.
const Version = 1

// Path is where a site file's lock is kept.
func Path(siteFile string) string { return siteFile + ".lock" }

// Read returns an empty lock if the site file has none.
func Read(siteFile string) (Lock, error) {
	lock := Lock{Version, map[string]string{}}
	data, err := os.ReadFile(Path(siteFile))
	if errors.Is(err, fs.ErrNotExist) {
		return lock, nil
	} else if err != nil {
		return lock, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err == nil {
		err = json.Unmarshal(data, &lock)
	}
	if err == nil && (lock.Version != Version || lock.Workflows == nil) {
		err = fmt.Errorf("it needs version %d and its workflows", Version)
	}
	if err != nil {
		return lock, fmt.Errorf("%s is no lock file (%w): delete it and run halfspan verify", Path(siteFile), err)
	}
	return lock, nil
}

// Has reports whether the workflow passed as it now stands.
func (l Lock) Has(workflow *workflows.Workflow) bool {
	return strings.EqualFold(l.Workflows[workflow.Name], workflow.Revision)
}

// Published names the workflows that are verified as they now stand, or with drafts all of them.
func Published(siteFile string, site *workflows.Site, drafts bool) (names []string, err error) {
	var lock Lock
	if !drafts {
		if lock, err = Read(siteFile); err != nil {
			return nil, err
		}
	}
	for _, workflow := range site.Workflows {
		if drafts || lock.Has(workflow) {
			names = append(names, workflow.Name)
		}
	}
	return names, nil
}
