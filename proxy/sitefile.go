package proxy

import (
	"errors"
	"fmt"
	"os"

	"halfspan/proxy/classify"
	"halfspan/proxy/lockfile"
	"halfspan/proxy/traffic"
	"halfspan/workflows"
)

// ReadSite loads and validates a site file.
func ReadSite(path string, options workflows.Options) (*workflows.Site, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the site file: %w", err)
	}
	return workflows.Parse(path, data, options)
}

// LoadSite is ReadSite for serving: it checks that the gate's secrets are set, and names the
// workflows that the lock lets it publish. With drafts, that is all of them.
func LoadSite(path string, drafts bool) (site *workflows.Site, published []string, err error) {
	if site, err = ReadSite(path, workflows.Options{}); err != nil {
		return nil, nil, err
	}
	_, err = classify.New(site)
	if err = errors.Join(err, traffic.CheckSecret(site)); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	published, err = lockfile.Published(path, site, drafts)
	return site, published, err
}
