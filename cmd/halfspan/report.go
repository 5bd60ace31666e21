package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
	"unicode/utf16"

	"halfspan/cmd/halfspan/internal/server"
	"halfspan/guardian/protocol"
)

// reporting is the flags of a command that asks or tells the database one thing.
type reporting struct {
	Storage storage `embed:""`
	JSON    bool    `help:"Print the result as JSON."`
}

// A report is one result in both forms: a value for programs, and rows of cells for people.
type report struct {
	value any
	rows  [][]string
}

func (r *report) add(cells ...string) { r.rows = append(r.rows, cells) }

func sentence(value any, format string, args ...any) report {
	return report{value, [][]string{{fmt.Sprintf(format, args...)}}}
}

// listing reports items as a table, or says none. Its JSON is an array even then.
func listing[Item any](items []Item, none, headings string, cells func(Item) []string) report {
	if len(items) == 0 {
		return sentence([]Item{}, "%s", none)
	}
	r := report{value: items}
	r.add(strings.Split(headings, ",")...)
	for _, item := range items {
		r.add(cells(item)...)
	}
	return r
}

func (f reporting) run(ctx context.Context, do func(*server.State) (report, error)) error {
	state, err := f.Storage.open(ctx)
	if err != nil {
		return err
	}
	r, err := do(state)
	closing := state.Close()
	if problem := protocol.AsProblem(err); problem != nil {
		return errors.New(problem.Detail) // Its next step speaks to an agent.
	} else if err != nil {
		return err
	}
	return errors.Join(f.print(r), closing)
}

func (f reporting) print(r report) error {
	if f.JSON {
		encoded, err := json.Marshal(r.value)
		if err == nil {
			_, err = fmt.Println(escapeUnprintable(string(encoded)))
		}
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range r.rows {
		for i, cell := range row {
			row[i] = escapeUnprintable(cell)
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	return table.Flush()
}

// escapeUnprintable keeps an agent's text from moving the cursor, or adding or reordering lines.
// It uses JSON's escapes, so compact JSON keeps its meaning.
func escapeUnprintable(text string) string {
	var shown strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			shown.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&shown, `\u%04x`, unit)
		}
	}
	return shown.String()
}

func timeCell(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// typedID takes an ID as people paste it.
func typedID(text string) string { return strings.ToLower(strings.TrimSpace(text)) }
