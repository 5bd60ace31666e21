package server

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"halfspan/guardian"
	"halfspan/proxy"
	"halfspan/proxy/lockfile"
	"halfspan/workflows"
)

// A SiteFile is a loaded site with the workflows that it may publish.
type SiteFile struct {
	Path      string
	Site      *workflows.Site
	Published []string

	stamp stamp
}

// Load reads site files with their locks. With drafts, every workflow is published.
func Load(paths []string, drafts bool) ([]SiteFile, error) {
	var files []SiteFile
	hosts := map[string]string{}
	for _, path := range paths {
		before := stampOf(path, lockfile.Path(path))
		site, published, err := proxy.LoadSite(path, drafts)
		if err != nil {
			return nil, err
		}
		if other, taken := hosts[site.Origin.Host]; taken {
			return nil, fmt.Errorf("%s and %s both serve %s: give each site its own host", other, path, site.Origin.Host)
		}
		hosts[site.Origin.Host] = path
		files = append(files, SiteFile{Path: path, Site: site, Published: published, stamp: before})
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
