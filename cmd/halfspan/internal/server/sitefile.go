package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"halfspan/guardian"
	"halfspan/proxy/classify"
	trafficrules "halfspan/proxy/traffic"
	"halfspan/workflows"
)

// A SiteFile is a loaded site with the workflows that it may publish.
type SiteFile struct {
	Path      string
	Site      *workflows.Site
	Published []string

	stamp stamp
}

// A Lock lists the workflow revisions that passed on staging.
type Lock struct {
	Version   int               `json:"version"`
	Workflows map[string]string `json:"workflows"`
}

// LockVersion is the lock file's format version.
const LockVersion = 1

// LockPath is where a site file's lock is kept.
func LockPath(siteFile string) string { return siteFile + ".lock" }

// ReadSite loads and validates a site file.
func ReadSite(path string, options workflows.Options) (*workflows.Site, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the site file: %w", err)
	}
	return workflows.Parse(path, data, options)
}

// ReadLock returns an empty lock if the site file has none.
func ReadLock(siteFile string) (Lock, error) {
	lock := Lock{LockVersion, map[string]string{}}
	data, err := os.ReadFile(LockPath(siteFile))
	if errors.Is(err, fs.ErrNotExist) {
		return lock, nil
	} else if err != nil {
		return lock, err
	}
	if json.Unmarshal(data, &lock) != nil || lock.Version != LockVersion {
		return lock, fmt.Errorf("%s is not a version %d lock file: delete it and run halfspan verify", LockPath(siteFile), LockVersion)
	}
	return lock, nil
}

// Load reads site files with their locks. With drafts, every workflow is published.
func Load(paths []string, drafts bool) ([]SiteFile, error) {
	var files []SiteFile
	hosts := map[string]string{}
	for _, path := range paths {
		before := stampOf(path, LockPath(path))
		site, err := ReadSite(path, workflows.Options{})
		if err != nil {
			return nil, err
		}
		if other, taken := hosts[site.Origin.Host]; taken {
			return nil, fmt.Errorf("%s and %s both serve %s: give each site its own host", other, path, site.Origin.Host)
		}
		hosts[site.Origin.Host] = path
		if _, err := classify.New(site); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if err := trafficrules.CheckSecret(site); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		file := Drafts(path, site)
		file.stamp = before
		if !drafts {
			lock, err := ReadLock(path)
			if err != nil {
				return nil, err
			}
			file.Published = slices.DeleteFunc(file.Published, func(name string) bool { return lock.Workflows[name] != site.Workflow(name).Revision })
		}
		files = append(files, file)
	}
	return files, nil
}

// Drafts publishes all of a site's workflows.
func Drafts(path string, site *workflows.Site) SiteFile {
	file := SiteFile{Path: path, Site: site}
	for _, workflow := range site.Workflows {
		file.Published = append(file.Published, workflow.Name)
	}
	return file
}

// Publish serves each file as its site's newest revision.
func (s *Server) Publish(ctx context.Context, files []SiteFile, rollback bool) error {
	for _, file := range files {
		err := s.Guardian.Publish(ctx, file.Site, file.Published, rollback)
		if errors.Is(err, guardian.ErrOlderRevision) {
			s.log.Warn("serving the newest revision, not this older file; start with --rollback to go back to it", "file", file.Path)
			continue
		} else if err != nil {
			return fmt.Errorf("%s: %w", file.Path, err)
		}
		if isLocal(s.console) && !isLocal(file.Site.Origin) && slices.ContainsFunc(file.Site.Workflows, (*workflows.Workflow).NeedsApproval) {
			s.log.Warn("this site needs approvals, but its approval links open only on this machine; set console: in the site file to an https origin on a host of its own", "file", file.Path, "console", s.console)
		}
		for _, workflow := range file.Site.Workflows {
			if !slices.Contains(file.Published, workflow.Name) {
				s.log.Warn("not publishing a workflow that is not verified; run halfspan verify, or serve with --drafts", "file", file.Path, "workflow", workflow.Name)
			}
		}
	}
	return nil
}
