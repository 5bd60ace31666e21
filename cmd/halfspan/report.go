package main

import (
	"context"
	"fmt"
	"os"
	"os/user"
	"strings"
	"text/tabwriter"
	"time"

	"halfspan/cmd/halfspan/internal/server"
	"halfspan/guardian/evidence"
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
	return f.Storage.use(ctx, func(state *server.State) error {
		r, err := do(state)
		if err != nil {
			return err
		}
		return f.print(r)
	})
}

func (f reporting) print(r report) error {
	if f.JSON {
		return printJSON(r.value)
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

func timeCell(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// typedID takes an ID as people paste it.
func typedID(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// atCommandLine is whom the evidence names. Nothing proves it, as a passkey would.
func atCommandLine() evidence.Person {
	by := evidence.Person{ID: "command line"}
	if account, err := user.Current(); err == nil {
		by.Name = account.Username
	}
	return by
}
