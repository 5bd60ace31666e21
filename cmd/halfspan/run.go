package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"halfspan/guardian/protocol"
	"halfspan/supervisor"
	"halfspan/workflows/limits"
)

type runCommand struct {
	URL      string       `arg:"" help:"The site's address."`
	Workflow string       `arg:"" help:"A published workflow."`
	More     []string     `arg:"" optional:"" name:"k=v" help:"Further inputs."`
	Input    []string     `sep:"none" placeholder:"K=V" help:"An input. Repeat a name to make a list, and give a file as name=@path."`
	Goal     string       `help:"What the task is for. An approver reads it."`
	Again    bool         `help:"Repeat a task that succeeded in the last ten minutes."`
	JSON     bool         `help:"Print the outcome as JSON."`
	Wait     bool         `help:"If the task is paused, wait for a person's decision instead of exiting."`
	Browser  browserFlags `embed:""`
}

// exitCodes leave 1 for an error before the task, and the usual ones to shells and flag parsing.
var exitCodes = map[supervisor.Status]int{
	supervisor.Responded:      10,
	supervisor.Refused:        11,
	supervisor.Paused:         12,
	supervisor.Terminated:     13,
	supervisor.Failed:         14,
	supervisor.Uncertain:      15,
	supervisor.NothingSent:    16,
	supervisor.UnexpectedPage: 17,
}

// unfinishedError is a task that ended in any status but done.
type unfinishedError struct{ status supervisor.Status }

func (e unfinishedError) Error() string { return "the task ended as " + string(e.status) }

func (e unfinishedError) ExitCode() int { return max(exitCodes[e.status], 1) }

func (c *runCommand) Run(ctx context.Context) error {
	v, err := c.Browser.start(c.URL)
	if err != nil {
		return err
	}
	// The exit code tells the task's outcome, whatever becomes of the browser.
	defer func() {
		if err := v.Close(); err != nil {
			fmt.Fprintln(os.Stderr, "halfspan:", err)
		}
	}()
	r, err := c.do(ctx, v)
	if err != nil {
		return err
	}
	if c.JSON {
		_ = json.NewEncoder(os.Stdout).Encode(r) // The same holds for a closed stdout.
	} else {
		r.Observation, r.Steps = nil, nil // They are for proposing, and the session is over.
		fmt.Println(r.Text())
	}
	if r.Status != supervisor.Done {
		return unfinishedError{r.Status}
	}
	return nil
}

func (c *runCommand) do(ctx context.Context, v *supervisor.Supervisor) (supervisor.Result, error) {
	workflow, err := v.Workflow(ctx, c.URL, c.Workflow)
	if err != nil {
		return supervisor.Failure(err), nil
	}
	inputs, err := parseInputs(workflow, append(c.Input, c.More...))
	if err != nil {
		return supervisor.Result{}, err
	}
	return v.Run(ctx, supervisor.Job{
		Site:        c.URL,
		Assignment:  protocol.Assignment{Workflow: c.Workflow, Goal: c.Goal, Inputs: inputs, Again: c.Again},
		WaitOnPause: c.Wait,
		OnApproval: func(a protocol.Approval) {
			fmt.Fprintf(os.Stderr, "Waiting until %s for a person to approve at %s\n", a.ExpiresAt.Local().Format(time.Kitchen), a.URL)
		},
	}), nil
}

// parseInputs makes files and lists. Every other value goes as text, which the guardian reads by its input's type.
func parseInputs(w protocol.Workflow, pairs []string) (protocol.Inputs, error) {
	kinds, lists := map[string]string{}, map[string][]any{}
	for _, in := range w.Inputs {
		kinds[in.Name] = in.Type
	}
	for i, pair := range pairs {
		name, text, ok := strings.Cut(pair, "=")
		if !ok || name == "" || !utf8.ValidString(pair) {
			return nil, fmt.Errorf("write input number %d as name=value in UTF-8, in quotes if it has spaces", i+1)
		}
		var value any = text
		if supervisor.TakesFiles(w, name) {
			var err error
			if value, err = fileInput(text); err != nil {
				return nil, fmt.Errorf("input %s: %w", name, err)
			}
		}
		lists[name] = append(lists[name], value)
	}
	inputs := protocol.Inputs{}
	for name, list := range lists {
		var value any = list
		switch {
		case kinds[name] == "list" && slices.Equal(list, []any{""}):
			value = []any{}
		case kinds[name] != "list" && len(list) == 1:
			value = list[0]
		}
		inputs[name], _ = json.Marshal(value) // Each kind above encodes.
	}
	return inputs, nil
}

func fileInput(text string) (*supervisor.FileInput, error) {
	path, ok := strings.CutPrefix(text, "@")
	if !ok {
		return nil, errors.New("give a file as name=@path")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, limits.BodyCeiling+1))
	if len(content) > limits.BodyCeiling {
		return nil, fmt.Errorf("%s is over the limit of %d MiB", path, limits.BodyCeiling>>20)
	}
	return &supervisor.FileInput{Name: filepath.Base(path), Base64: content}, err
}
