package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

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
		if session = strings.ToLower(strings.TrimSpace(*c.Session)); session == "" {
			return errors.New("--session is empty: give an id, or leave the flag out to export every session")
		}
	}
	state, err := c.Storage.open(ctx)
	if err != nil {
		return err
	}
	defer state.Close()
	if isTerminal(os.Stdout) {
		return state.Guardian.Export(ctx, os.Stdout, session)
	}
	meter := newProgress("Exported")
	defer meter.clear()
	return state.Guardian.Export(ctx, io.MultiWriter(os.Stdout, meter), session)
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
		return errors.Join(err, json.NewEncoder(os.Stdout).Encode(result))
	} else if err != nil {
		return err
	}
	fmt.Printf("The export of %s holds. Records: %d. Sessions: %d. Passkey approvals: %d. Checkpoints: %d. Sessions pruned: %d.\n",
		s.ExportedAt.Format(time.RFC3339), s.Records, s.Sessions, s.Approvals, s.Checkpoints, s.Pruned)
	if s.Only != "" {
		fmt.Printf("It is of session %q alone.\n", s.Only)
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
	state, err := c.Storage.open(ctx)
	if err != nil {
		return err
	}
	defer state.Close()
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
}

type auditKeyCommand struct {
	Storage storage `embed:""`
	JSON    bool    `help:"Print the keys as JSON."`
}

// Run keeps the keys that only the database names apart, since whoever could forge evidence there could add one.
func (c *auditKeyCommand) Run(ctx context.Context) error {
	state, err := c.Storage.open(ctx)
	if err != nil {
		return err
	}
	defer state.Close()
	var keys []string
	for _, key := range state.Keys.List() {
		keys = append(keys, evidence.FormatKey(key.Key))
	}
	unknown, err := state.Store.CheckpointKeys(ctx)
	if err != nil {
		return err
	}
	unknown = slices.DeleteFunc(unknown, func(key string) bool { return slices.Contains(keys, key) })
	if c.JSON {
		return json.NewEncoder(os.Stdout).Encode(map[string][]string{"keys": keys, "unknown": unknown})
	}
	for _, key := range unknown {
		fmt.Fprintf(os.Stderr, "Some checkpoints are signed by %q, which is not in the key file. Trust it only if it matches a copy that you kept.\n", key)
	}
	_, err = fmt.Println(strings.Join(keys, "\n"))
	return err
}

// retention is the value of serve's --keep.
type retention time.Duration

func (r *retention) UnmarshalText(text []byte) error {
	value := strings.ToLower(strings.TrimSpace(string(text)))
	keep, _ := time.ParseDuration(value) // What is no duration stays zero.
	if days, err := strconv.Atoi(strings.TrimSpace(strings.TrimSuffix(strings.TrimSuffix(value, "days"), "d"))); err == nil && days > 0 && days <= limits.KeepMostDays {
		keep = time.Duration(days) * 24 * time.Hour
	}
	if keep < limits.KeepLeast {
		return fmt.Errorf("give from 1 to %d days, such as 400d", limits.KeepMostDays)
	}
	*r = retention(keep)
	return nil
}

// progress counts the bytes written to it, on a line of standard error if that is a terminal.
type progress struct {
	verb  string
	out   io.Writer
	bytes int64
	drawn time.Time
}

func newProgress(verb string) *progress {
	if !isTerminal(os.Stderr) {
		return &progress{out: io.Discard}
	}
	return &progress{verb: verb, out: os.Stderr}
}

func (p *progress) Write(data []byte) (int, error) {
	if p.bytes += int64(len(data)); time.Since(p.drawn) >= limits.ProgressEvery {
		p.drawn = time.Now()
		fmt.Fprintf(p.out, "\r%s %.1f MiB", p.verb, float64(p.bytes)/(1<<20))
	}
	return len(data), nil
}

func (p *progress) clear() { fmt.Fprintf(p.out, "\r%30s\r", "") }

func isTerminal(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}
