package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"halfspan/cmd/halfspan/internal/server"
	"halfspan/guardian/evidence"
	"halfspan/store"
	"halfspan/workflows/limits"
)

type auditCommand struct {
	Export     auditExportCommand     `cmd:"" help:"Write the evidence to standard output, as JSON Lines."`
	Verify     auditVerifyCommand     `cmd:"" help:"Check an export, with no database."`
	Checkpoint auditCheckpointCommand `cmd:"" help:"Print the latest signed checkpoint, to keep elsewhere."`
	Key        auditKeyCommand        `cmd:"" help:"Print the public keys, as verify --key takes them."`
}

type auditExportCommand struct {
	Storage storage `embed:""`
	Session *string `placeholder:"ID" help:"Export only this session."`
	JSON    bool    `help:"Changes nothing: an export is always JSON Lines."`
}

func (c *auditExportCommand) Run(ctx context.Context) error {
	var session string
	if c.Session != nil {
		if session = typedID(*c.Session); session == "" {
			return errors.New("--session is empty: give an id, or leave the flag out to export every session")
		}
	}
	return c.Storage.use(ctx, func(state *server.State) error {
		if isTerminal(os.Stdout) {
			return state.Guardian.Export(ctx, os.Stdout, session)
		}
		meter := newProgress("Exported")
		defer meter.clear()
		return state.Guardian.Export(ctx, io.MultiWriter(os.Stdout, meter), session)
	})
}

type auditVerifyCommand struct {
	File       string   `arg:"" help:"An export, or - for standard input."`
	Key        []string `placeholder:"PUBLIC" sep:"none" help:"A public key from halfspan audit key. After a rotation, give every key that has signed."`
	Checkpoint *string  `placeholder:"FILE" help:"A checkpoint kept elsewhere, which the export must contain."`
	JSON       bool     `help:"Print the result as JSON."`
}

type auditResult struct {
	OK bool `json:"ok"`
	// Proved is "consistency", or "authenticity" with a key.
	Proved string `json:"proved,omitempty"`
	*evidence.Summary
	*evidence.Fault
}

func (c *auditVerifyCommand) Run(ctx context.Context) error {
	debug.SetGCPercent(limits.VerifyGCPercent)
	var summary evidence.Summary
	done := make(chan error, 1)
	go func() { // A read of standard input cannot be interrupted.
		var err error
		summary, err = c.verify()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return errors.New("interrupted: nothing was proved")
	case err := <-done:
		return c.report(summary, err)
	}
}

func (c *auditVerifyCommand) verify() (none evidence.Summary, err error) {
	var trust evidence.Trust
	for _, given := range c.Key {
		texts := strings.Fields(strings.ReplaceAll(given, ",", " "))
		if len(texts) == 0 {
			return none, errors.New("--key is empty: give what halfspan audit key prints")
		}
		for _, text := range texts {
			key, err := evidence.ParseKey(text)
			if err != nil {
				return none, fmt.Errorf("--key: %w", err)
			}
			trust.Keys = append(trust.Keys, key)
		}
	}
	if c.Checkpoint != nil {
		kept, err := os.Open(*c.Checkpoint)
		if err != nil {
			return none, fmt.Errorf("--checkpoint: %w", err)
		}
		defer kept.Close()
		trust.Checkpoint = kept
	}
	export := os.Stdin
	if c.File != "-" {
		if export, err = os.Open(c.File); err != nil {
			return none, err
		}
		defer export.Close()
	}
	meter := newProgress("Checked")
	defer meter.clear()
	return evidence.Verify(io.TeeReader(export, meter), trust)
}

func (c *auditVerifyCommand) report(s evidence.Summary, err error) error {
	if c.JSON {
		result := auditResult{OK: true, Proved: "consistency", Summary: &s}
		if err != nil {
			result = auditResult{Fault: &evidence.Fault{Cause: err.Error()}}
			errors.As(err, &result.Fault)
		} else if len(c.Key) > 0 {
			result.Proved = "authenticity"
		}
		return errors.Join(err, printJSON(result))
	} else if err != nil {
		return err
	}
	fmt.Printf("The export of %s holds. Records: %d. Sessions: %d. Passkey approvals: %d. Checkpoints: %d. Sessions pruned: %d.\n",
		s.ExportedAt.Format(time.RFC3339), s.Records, s.Sessions, s.Approvals, s.Checkpoints, s.Pruned)
	if s.Only != "" {
		fmt.Printf("It is of session %q alone.\n", s.Only)
	}
	if s.Approvals > 0 && s.Enrolled {
		fmt.Println("Each approval's passkey was enrolled by the person whom it names.")
	} else if s.Approvals > 0 {
		fmt.Println("Whose passkeys approved is the guardian's word. A full export has their enrolments.")
	}
	if len(c.Key) == 0 {
		fmt.Println("This proved consistency only: anyone can sign a file with a key of their own. Give --key to prove who signed it.")
	} else {
		fmt.Println("Every checkpoint, and the export itself, is signed by a key that you gave.")
	}
	if c.Checkpoint == nil {
		fmt.Println("A tail dropped from the database before the export would show only against --checkpoint.")
	} else {
		fmt.Println("It contains the checkpoint that you kept.")
	}
	return nil
}

type auditCheckpointCommand struct {
	Storage storage `embed:""`
	JSON    bool    `help:"Changes nothing: a checkpoint is always JSON."`
}

func (c *auditCheckpointCommand) Run(ctx context.Context) error {
	return c.Storage.use(ctx, func(state *server.State) error {
		if err := state.Guardian.Checkpoint(ctx); err != nil {
			return err
		}
		line, err := state.Store.LatestCheckpoint(ctx)
		if errors.Is(err, store.ErrNotFound) {
			return errors.New("there is no evidence yet: start halfspan serve once")
		} else if err != nil {
			return err
		}
		_, err = fmt.Println(line)
		return err
	})
}

type auditKeyCommand struct{ reporting }

// Run keeps the keys that only the database names apart, since whoever could forge evidence there could add one.
func (c *auditKeyCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(state *server.State) (r report, err error) {
		var keys []string
		for _, key := range state.Keys.List() {
			keys = append(keys, evidence.FormatKey(key.Key))
			r.add(evidence.FormatKey(key.Key))
		}
		unknown, err := state.Store.CheckpointKeys(ctx)
		unknown = slices.DeleteFunc(unknown, func(key string) bool { return slices.Contains(keys, key) })
		for _, key := range unknown {
			fmt.Fprintf(os.Stderr, "Some checkpoints are signed by %q, which is not in the key file. Trust it only if it matches a copy that you kept.\n", key)
		}
		r.value = map[string][]string{"keys": keys, "unknown": unknown}
		return r, err
	})
}
