package workflows

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"halfspan/workflows/limits"
)

// A Problem is one fault in a site file.
type Problem struct {
	File         string
	Line, Column int
	Cause        string
}

func (p Problem) String() string {
	return fmt.Sprintf("%s:%d:%d: %s", p.File, p.Line, p.Column, p.Cause)
}

// Problems is the error from Parse: every fault, in the file's order, one to a line.
type Problems []Problem

func (ps Problems) Error() string {
	var lines []string
	for _, p := range ps[:min(len(ps), limits.SiteFileErrors)] {
		lines = append(lines, p.String())
	}
	if more := len(ps) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(lines, "\n")
}

// A position is where something stands in the file. It is zero for what the file does not give.
type position struct{ line, column int }

func (p position) given() bool { return p.line > 0 }

func (p position) at() position { return p }

func (p *position) place(at position) { *p = at }

type located interface{ at() position }

// A report gathers problems, so that all are told at once.
type report struct {
	// unquoted marks the texts that the file writes as numbers or booleans.
	unquoted map[position]bool
	file     string
	problems Problems
	// faulty holds the positions that have a problem. A second one there would only be its echo.
	faulty map[position]bool
}

func (r *report) fail(where located, format string, args ...any) {
	at := where.at()
	if r.faulty[at] {
		return
	}
	r.failAlso(where, format, args...)
	r.faulty[at] = true
}

func (r *report) failAlso(where located, format string, args ...any) {
	at := where.at()
	r.problems = append(r.problems, Problem{r.file, max(at.line, 1), max(at.column, 1), fmt.Sprintf(format, args...)})
}

// unknown reports a name that is none of the known ones, with the nearest.
func (r *report) unknown(name text, what string, known []string) {
	r.unknownAmong(name, what, func() []string { return known })
}

// unknownAmong is unknown for names that may be thousands, and so are listed only for a hint.
func (r *report) unknownAmong(name text, what string, known func() []string) {
	hint := ""
	if len(r.problems) < limits.SiteFileErrors { // Searching costs too much for what is not shown.
		hint = suggest(name.value, known())
	}
	r.fail(name, "unknown %s %q%s", what, name.value, hint)
}

func (r *report) err() error {
	if len(r.problems) == 0 {
		return nil
	}
	slices.SortStableFunc(r.problems, func(a, b Problem) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	return slices.Compact(r.problems)
}

func suggest(name string, known []string) string {
	if len(known) == 0 {
		return "; there are none"
	}
	name = strings.ToLower(name[:min(len(name), limits.Name)])
	distance := func(other string) int { return levenshtein.ComputeDistance(name, strings.ToLower(other)) }
	nearest := slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) <= max(2, len(name)/3) || len(known) > limits.ListedNames {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return "; use one of: " + strings.Join(known, ", ")
}
