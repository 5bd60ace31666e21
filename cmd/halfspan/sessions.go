package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"halfspan/cmd/halfspan/internal/server"
	"halfspan/guardian"
	"halfspan/guardian/evidence"
	"halfspan/store"
	"halfspan/workflows/limits"
)

type sessionsCommand struct {
	List      sessionsListCommand      `cmd:"" help:"List sessions, the newest first."`
	Show      sessionsShowCommand      `cmd:"" help:"Show a session with its records."`
	Terminate sessionsTerminateCommand `cmd:"" help:"End a session for good, and hold its user's agents."`
	Holds     sessionsHoldsCommand     `cmd:"" help:"List the holds that are in force."`
	Uncertain sessionsUncertainCommand `cmd:"" help:"List the writes whose outcome is not known."`
	Stop      sessionsStopCommand      `cmd:"" help:"Stop all agents on a site, or let them go on."`
}

type sessionsListCommand struct {
	reporting
	Search string `placeholder:"TEXT" help:"A whole session id, subject or address."`
	Status string `enum:",live,closed,expired,terminated" default:"" placeholder:"STATUS" help:"live, closed, expired or terminated."`
	After  string `placeholder:"ID" help:"Go on after this session, the last of the page before."`
	Limit  int    `default:"50" help:"How many to list."`
}

const sessionHeadings = "ID,STATUS,OPENED,RECORDS,SITE,ADDRESS,SUBJECT"

func sessionCells(s store.SessionSummary) []string {
	return []string{s.ID, s.Status, timeCell(s.OpenedAt), strconv.FormatInt(s.Records, 10), s.Site, s.Address, cmp.Or(s.Subject, "-")}
}

func (c *sessionsListCommand) Run(ctx context.Context) error {
	if c.Limit < 1 || c.Limit > limits.SessionsPrinted {
		return fmt.Errorf("--limit must be from 1 to %d; --after goes on from there", limits.SessionsPrinted)
	}
	return c.run(ctx, func(state *server.State) (report, error) {
		if c.After != "" {
			if _, err := findSession(ctx, state, c.After); err != nil {
				return report{}, err
			}
		}
		found, err := state.Store.Sessions(ctx, store.SessionSearch{Text: c.Search, Status: c.Status, After: typedID(c.After), Limit: c.Limit + 1})
		if len(found) > c.Limit {
			found = found[:c.Limit]
			fmt.Fprintf(os.Stderr, "There are more: add --after %s\n", found[c.Limit-1].ID)
		}
		return listing(found, "No sessions.", sessionHeadings, sessionCells), err
	})
}

func findSession(ctx context.Context, state *server.State, id string) (store.SessionSummary, error) {
	found, err := state.Store.Session(ctx, typedID(id))
	if errors.Is(err, store.ErrNotFound) {
		err = fmt.Errorf("there is no session %q: halfspan sessions list shows their ids", id)
	}
	return found, err
}

type sessionsShowCommand struct {
	reporting
	ID string `arg:"" help:"The session's id."`
}

func (c *sessionsShowCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(state *server.State) (r report, err error) {
		session, err := findSession(ctx, state, c.ID)
		if err != nil {
			return r, err
		}
		passages, err := state.Store.Passages(ctx, session.ID, "", 0, int(session.Records))
		if err != nil {
			return r, err
		}
		var lines []string
		for _, passage := range passages {
			lines = slices.AppendSeq(lines, strings.Lines(passage.Lines))
		}
		for i, heading := range strings.Split(sessionHeadings, ",") {
			r.add(heading, sessionCells(session)[i])
		}
		r.add()
		r.add("SEQ", "AT", "KIND", "OPERATION", "DATA")
		records := make([]evidence.Record[json.RawMessage], len(lines))
		for i, line := range lines {
			record := &records[i]
			if err := json.Unmarshal([]byte(line), record); err != nil {
				return r, fmt.Errorf("record %d is damaged; halfspan audit verify checks the rest: %w", i+1, err)
			}
			r.add(strconv.FormatInt(record.Seq, 10), timeCell(record.At), string(record.Kind), cmp.Or(record.Operation, "-"), string(record.Data))
		}
		r.value = map[string]any{"session": session, "records": records}
		return r, nil
	})
}

type sessionsTerminateCommand struct {
	reporting
	ID     string `arg:"" help:"The session's id."`
	Reason string `default:"Terminated on the command line." placeholder:"TEXT" help:"Why, for the evidence."`
}

func (c *sessionsTerminateCommand) Run(ctx context.Context) error {
	if utf8.RuneCountInString(c.Reason) > limits.RecoveryReason {
		return fmt.Errorf("--reason may have %d characters: shorten it", limits.RecoveryReason)
	}
	return c.run(ctx, func(state *server.State) (report, error) {
		session, err := findSession(ctx, state, c.ID)
		if err != nil {
			return report{}, err
		}
		return sentence(map[string]string{"id": session.ID, "status": "terminated"},
				"Terminated %s. Its user's agents are held until someone clears that in the console.", session.ID),
			state.Guardian.Terminate(session.ID, c.Reason, atCommandLine())
	})
}

type sessionsHoldsCommand struct{ reporting }

func (c *sessionsHoldsCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(state *server.State) (report, error) {
		holds, err := state.Guardian.Holds(ctx)
		return listing(holds, "No holds.", "ID,VERDICT,SINCE,SESSION,SITE,SUBJECT,REASON", func(h guardian.Hold) []string {
			return []string{h.ID, string(h.Verdict), timeCell(h.Since), h.Session, h.Site, cmp.Or(h.Subject, "-"), h.Reason}
		}), err
	})
}

type sessionsUncertainCommand struct{ reporting }

type uncertainDispatch struct {
	ID        string    `json:"id"`
	SentAt    time.Time `json:"sent_at"`
	Session   string    `json:"session"`
	Task      string    `json:"task"`
	Site      string    `json:"site"`
	Operation string    `json:"operation"`
	Subject   string    `json:"subject"`
}

func (c *sessionsUncertainCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(state *server.State) (report, error) {
		rows, err := state.Guardian.UncertainDispatches(ctx)
		var found []uncertainDispatch
		for _, d := range rows {
			found = append(found, uncertainDispatch{d.ID, d.SentAt, d.SessionID, d.Task, d.Site, d.Operation, d.Subject})
		}
		return listing(found, "No uncertain dispatches.", "ID,SENT,SESSION,SITE,OPERATION,SUBJECT", func(d uncertainDispatch) []string {
			return []string{d.ID, timeCell(d.SentAt), d.Session, d.Site, d.Operation, cmp.Or(d.Subject, "-")}
		}), err
	})
}

type sessionsStopCommand struct {
	reporting
	Origin string `arg:"" help:"The site's origin, as its site file has it."`
	Resume bool   `help:"Let the site's agents go on."`
}

func (c *sessionsStopCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(state *server.State) (report, error) {
		origin, says := strings.TrimSpace(c.Origin), "All agents on %s are stopped. The same command with --resume lets them go on."
		if c.Resume {
			says = "Agents on %s may go on."
		}
		return sentence(map[string]any{"site": origin, "stopped": !c.Resume}, says, origin),
			state.Guardian.StopSite(origin, !c.Resume, atCommandLine())
	})
}
