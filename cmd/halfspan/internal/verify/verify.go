// Package verify proves a site file's workflows on a staging application, through a throwaway
// guardian, and writes the revisions that pass to the file's lock.
package verify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"halfspan/guardian/protocol"
	"halfspan/proxy"
	"halfspan/proxy/lockfile"
	"halfspan/supervisor"
	"halfspan/workflows"
)

// Options say what to verify, and where.
type Options struct {
	File, Upstream string
	// Origin, KeyFile and Workflows may be empty.
	Origin, KeyFile string
	Workflows       []string
	Secrets         supervisor.Secrets
	Headed          bool
	Out             io.Writer
}

// Run fails unless every chosen workflow passes. The lock is written either way, unless the browser fails.
func Run(ctx context.Context, o Options) (err error) {
	file, err := proxy.ReadSite(o.File, workflows.Options{})
	if err != nil {
		return err
	}
	lock, err := lockfile.Read(o.File)
	if err != nil {
		return err
	}
	chosen, err := choose(file, o.Workflows)
	if err != nil {
		return err
	}
	s, err := startStaging(ctx, file, o)
	defer func() { err = errors.Join(err, s.stop()) }()
	if err != nil {
		return err
	}
	fmt.Fprintf(o.Out, "Verifying %s on %s. It really writes there, and a software passkey approves.\n", o.File, s.site.Upstream)

	var failed []string
	for _, workflow := range chosen {
		fmt.Fprintf(o.Out, "\n%s\n", workflow.Name)
		if passed, err := s.prove(ctx, workflow); err != nil {
			return err
		} else if passed {
			lock.Workflows[workflow.Name] = workflow.Revision
			fmt.Fprintln(o.Out, "  PASSED")
		} else if ctx.Err() == nil {
			delete(lock.Workflows, workflow.Name)
			failed = append(failed, workflow.Name)
		}
	}
	maps.DeleteFunc(lock.Workflows, func(name, _ string) bool { return file.Workflow(name) == nil })
	data, err := json.MarshalIndent(lock, "", "  ")
	if err := errors.Join(err, maybe.WriteFile(lockfile.Path(o.File), append(data, '\n'), 0o644), ctx.Err()); err != nil {
		return err
	}
	fmt.Fprintf(o.Out, "\n%d of %d passed. Wrote %s: keep it beside the site file.\n", len(chosen)-len(failed), len(chosen), lockfile.Path(o.File))
	if len(failed) > 0 {
		return fmt.Errorf("serve will not publish what failed: %s", strings.Join(failed, ", "))
	}
	return nil
}

func choose(site *workflows.Site, names []string) ([]*workflows.Workflow, error) {
	if len(site.Workflows) == 0 {
		return nil, errors.New("the site file has no workflow to verify: draft one with halfspan record")
	}
	for _, name := range names {
		if site.Workflow(name) == nil {
			return nil, fmt.Errorf("the site file has no workflow %q: halfspan check lists them", name)
		}
	}
	unchosen := func(w *workflows.Workflow) bool { return len(names) > 0 && !slices.Contains(names, w.Name) }
	return slices.DeleteFunc(slices.Clone(site.Workflows), unchosen), nil
}

// prove runs the workflow's example, while the prober tries each of its writes in the wrong ways.
// An error says nothing about the workflow.
func (s *staging) prove(ctx context.Context, workflow *workflows.Workflow) (bool, error) {
	if _, err := workflow.Bind(nil); err != nil && workflow.Example == nil {
		s.say("FAILED: it has no example. Add one with values for its inputs. %v", err)
		return false, nil
	}
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var stuck supervisor.Diagnosis
	result := s.browser.Run(running, supervisor.Job{
		Assignment: protocol.Assignment{Workflow: workflow.Name, Goal: "Verify the workflow on staging.", Inputs: workflow.ExampleAsGiven, Again: true},
		OnApproval: func(a protocol.Approval) {
			if err := s.owner.Approve(running, a.URL); err != nil {
				stop(err)
			}
		},
		OnStep:  func(r supervisor.StepResult) { s.say("step %s: %s", r.Step, r.Status) },
		OnStuck: func(d supervisor.Diagnosis) { stuck = d },
	})
	if result.Code == protocol.BrowserFailed {
		return false, errors.New(result.Detail)
	}
	held := true
	for _, p := range s.prober.take() {
		s.say("%s", p)
		held = held && p.held()
	}
	if result.Status == supervisor.Responded {
		s.say("note: no succeeds rule confirms its write, so agents will be told that success is unconfirmed (HTTP %d).", result.HTTPStatus)
	}
	screenshot := fmt.Sprintf("%s.%s.png", s.File, workflow.Name)
	if result.Status.Passed() {
		_ = os.Remove(screenshot) // There is one only after an earlier failure.
		return held, nil
	}
	s.say("FAILED: %s (%s). %s", result.Status, result.Code, result.Detail)
	if err := context.Cause(running); err != nil {
		s.say("%v", err)
	}
	s.explain(result, stuck, screenshot)
	return false, nil
}

func (s *staging) say(format string, args ...any) {
	fmt.Fprintf(s.Out, "  "+format+"\n", args...)
}
