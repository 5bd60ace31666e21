// Package record drafts a site file from what an owner does in a browser. A Session captures, and
// Draft, which does no I/O, turns the capture into YAML. It guesses on the safe side, marks each
// guess that matters, and writes no password, cookie or token.
package record

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"halfspan/supervisor/browser"
	"halfspan/workflows"
	"halfspan/workflows/page"
)

// Options say what to record, and where to write it.
type Options struct {
	URL      string // the application's own, at the page where the task begins
	File     string // made, or added to
	Workflow string // default: named after its last write
	Headed   bool
}

// A Session is a recording under way.
type Session struct {
	// Tab is done when the person closes its window.
	Tab *browser.Tab

	options  Options
	address  *url.URL
	browser  *browser.Browser
	recorder *browser.Recorder
}

// Start opens the application. It first refuses whatever would keep the recording from being saved.
func Start(ctx context.Context, o Options) (*Session, error) {
	address, ok := workflows.WebAddress(o.URL)
	if !ok || address.User != nil {
		return nil, errors.New("give the application's address with no user or password, as in http://127.0.0.1:3000/orders")
	}
	if o.Workflow != "" && o.Workflow != identifier(o.Workflow, "task") {
		return nil, fmt.Errorf("a workflow's name is short, in lower case with _ between words: try --workflow %s", identifier(o.Workflow, "task"))
	}
	site, err := readSite(o.File)
	if err != nil {
		return nil, fmt.Errorf("%w\nMend that file, or name another with --out", err)
	}
	if site != nil && site.Workflow(o.Workflow) != nil {
		return nil, fmt.Errorf("%s already has the workflow %s: remove it there, or choose another name", o.File, o.Workflow)
	}
	if err := errors.Join(os.WriteFile(o.File+".probe", nil, 0o600), os.Remove(o.File+".probe")); err != nil {
		return nil, fmt.Errorf("cannot write beside %s: name a file in a folder that you can write to, with --out", o.File)
	}
	s := &Session{options: o, address: address}
	if s.browser, err = browser.Launch(ctx, browser.Options{Headed: o.Headed}); err != nil {
		return nil, err
	}
	if s.Tab, err = s.browser.NewTab(ctx); err == nil {
		s.recorder, err = s.Tab.Record(ctx, locatorsOf(site), o.Headed)
	}
	if err == nil {
		err = s.Tab.Navigate(ctx, o.URL)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening the application: %w", err), s.Close())
	}
	return s, nil
}

// Close ends the browser. It may be called again.
func (s *Session) Close() error { return s.browser.Close() }

// Save ends the recording, writes the site file and tells the owner what is left to do. A draft
// that does not load goes beside the file, which stays as it was.
func (s *Session) Save(out io.Writer) error {
	recording := s.recorder.Stop()
	path := s.options.File
	site, unread := readSite(path) // Again, since the owner may have edited it meanwhile.
	result, err := Draft(recording, Target{Address: s.address, Site: site, Workflow: s.options.Workflow})
	if err != nil {
		return fmt.Errorf("%w; %s is unchanged", err, path)
	}
	aside := path + "." + result.Workflow + ".draft"
	if _, faults := workflows.Parse(aside, result.YAML, workflows.Options{}); faults != nil || unread != nil {
		advice := fmt.Errorf("%s is unchanged, and the recording is in %s: mend the faults above, and merge the two", path, aside)
		return errors.Join(unread, faults, maybe.WriteFile(aside, result.YAML, 0o644), advice)
	}
	if err := maybe.WriteFile(path, result.YAML, 0o644); err != nil {
		return err
	}
	fmt.Fprintf(out, "Wrote the workflow %s to %s.\n", result.Workflow, path)
	if len(result.Decisions) > 0 {
		fmt.Fprintf(out, "\nFor you to decide, each marked %s in the file:\n", decisionMark)
	}
	for _, decision := range result.Decisions {
		fmt.Fprintln(out, "  - "+decision)
	}
	fmt.Fprintln(out, "\nThe example holds what you typed. Bound the inputs, and add a budget or an approval where a write is risky.\n"+
		"Give each operation a fails rule for the application's refusals, or they will count as uncertain.")
	next := fmt.Sprintf("halfspan verify %s --upstream %s", path, originOf(s.address))
	if len(result.Secrets) > 0 {
		fmt.Fprintf(out, "Keep the sign-in in secrets.yaml, as: %s: {%s: ...}\nAgents need the same entry under the origin.\n", originOf(s.address), strings.Join(result.Secrets, ": ..., "))
		next += " --secrets secrets.yaml"
	}
	fmt.Fprintf(out, "Then prove it on staging, where it really writes:\n  %s\n", next)
	return nil
}

// readSite returns nil if there is no file yet, or an empty one.
func readSite(path string) (*workflows.Site, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || (err == nil && strings.TrimSpace(string(data)) == "") {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return workflows.Parse(path, data, workflows.Options{})
}

// locatorsOf lists the markers and controls that a page can look for with no other knowledge.
func locatorsOf(site *workflows.Site) (all []page.Locator) {
	if site == nil {
		return nil
	}
	for _, route := range site.Routes {
		if route.Marker != nil {
			all = append(all, *route.Marker)
		}
		for _, control := range route.Controls {
			all = append(all, control.Locator)
		}
	}
	return slices.DeleteFunc(all, func(l page.Locator) bool { return l.Within != "" || l.Frame != "" })
}

func originOf(address *url.URL) string {
	port := map[string]string{"http": ":80", "https": ":443"}[address.Scheme]
	return address.Scheme + "://" + strings.TrimSuffix(strings.ToLower(address.Host), port)
}
