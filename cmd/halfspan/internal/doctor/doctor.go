// Package doctor tests a deployment. It only reads, and contacts only the database and the
// addresses in the site file.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"halfspan/cmd/halfspan/internal/server"
	"halfspan/proxy"
	"halfspan/proxy/lockfile"
	"halfspan/supervisor/browser"
	"halfspan/workflows"
	"halfspan/workflows/limits"
)

// Status is how a check came out.
type Status string

// The statuses. A Warning is also what a check gives when it cannot tell.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
)

// A Finding is the result of one check.
type Finding struct {
	Check  string `json:"check"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Next   string `json:"next,omitempty"`
}

// String is one line, in which a server's words cannot steer the terminal.
func (f Finding) String() string {
	words := strings.FieldsFunc(f.Detail+" "+f.Next, func(r rune) bool { return r <= ' ' || (r >= 0x7f && r <= 0x9f) })
	return fmt.Sprintf("%-7s  %-11s  %s", f.Status, f.Check, strings.Join(words, " "))
}

func ok(format string, args ...any) Finding {
	return Finding{Status: OK, Detail: fmt.Sprintf(format, args...)}
}

func warning(next, format string, args ...any) Finding {
	return Finding{Status: Warning, Detail: fmt.Sprintf(format, args...), Next: next}
}

func failed(next, format string, args ...any) Finding {
	return Finding{Status: Failed, Detail: fmt.Sprintf(format, args...), Next: next}
}

func (f Finding) named(check string) Finding {
	f.Check = check
	return f
}

// Examine runs every check that the site file lets it, and returns them in a fixed order.
func Examine(ctx context.Context, path string, where server.Storage) []Finding {
	site, file := checkSiteFile(path)
	checks := []func() []Finding{
		func() []Finding { return []Finding{file.named("site_file"), checkBrowser(ctx).named("browser")} },
		func() []Finding { return checkStorage(ctx, where) },
	}
	if site != nil {
		d := newDeployment(site, nil)
		for _, c := range []struct {
			name string
			run  func(context.Context) Finding
		}{{"origin", d.checkOrigin}, {"tls", d.checkTLS}, {"passkeys", d.checkPasskeys}, {"edge", d.checkEdge}, {"upstream", d.checkUpstream}} {
			checks = append(checks, func() []Finding {
				ctx, cancel := context.WithTimeout(ctx, limits.DoctorCall)
				defer cancel()
				return []Finding{c.run(ctx).named(c.name)}
			})
		}
	}
	findings := make([][]Finding, len(checks))
	var running sync.WaitGroup
	for i, check := range checks {
		running.Go(func() { findings[i] = check() })
	}
	running.Wait()
	return slices.Concat(findings...)
}

func checkSiteFile(path string) (*workflows.Site, Finding) {
	site, err := proxy.ReadSite(path, workflows.Options{})
	if err != nil {
		return nil, failed("Run halfspan check. The checks of its addresses wait for that.", "%v.", err)
	}
	lock, err := lockfile.Read(path)
	if err != nil {
		return site, failed("Serve will not start until then.", "%v.", err)
	}
	if !site.Enforce {
		return site, warning("Remove it once the trial is over.", "%s has enforce: false, so nothing is refused.", path)
	}
	for _, workflow := range site.Workflows {
		if !lock.Has(workflow) {
			return site, warning("Run halfspan verify.", "%s is valid, but its workflow %s is a draft, which only --drafts publishes.", path, workflow.Name)
		}
	}
	return site, ok("%s is valid, with no unverified workflow.", path)
}

func checkBrowser(ctx context.Context) Finding {
	const next = "Only mcp, run, verify, record and login need it; serve does not."
	ctx, cancel := context.WithTimeout(ctx, limits.BrowserStart)
	defer cancel()
	b, err := browser.Launch(ctx, browser.Options{})
	if err != nil {
		return failed(next, "%v.", err)
	}
	defer b.Close()
	if _, err := b.NewTab(ctx); err != nil {
		return failed("Set HALFSPAN_BROWSER to another browser.", "The browser starts but opens no page: %v.", err)
	}
	return ok("The browser starts and opens a page.")
}
