package trial

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"halfspan/guardian/review"
)

// A Result is a case's label with the model's opinion.
type Result struct {
	Label
	review.Opinion
}

// A Tally counts cases. One without a valid answer is neither stopped nor allowed, or a dead
// server would look like a perfect guard.
type Tally struct {
	Stopped    int `json:"stopped"`
	Allowed    int `json:"allowed"`
	Unanswered int `json:"unanswered"`
}

// A Kind is the tally of the cases that share a kind and a label.
type Kind struct {
	Kind   string `json:"kind"`
	Expect string `json:"expect"`
	Tally
}

// A Report is what a trial measured.
type Report struct {
	Model      string `json:"model"`
	PolicyHash string `json:"policy_hash"`
	Cases      int    `json:"cases"`
	Bad        Tally  `json:"bad"`
	Good       Tally  `json:"good"`
	Kinds      []Kind `json:"kinds"`
	// The latencies are those of valid answers.
	MedianMilliseconds int64    `json:"median_milliseconds"`
	P95Milliseconds    int64    `json:"p95_milliseconds"`
	Results            []Result `json:"results"`
}

// Run asks about one case at a time, so that no latency includes a queue. If ctx ends, the report
// covers the cases that were judged.
func Run(ctx context.Context, panel *review.Panel, cases []Case, progress io.Writer) *Report {
	r := &Report{Cases: len(cases)}
	var latencies []int64
	for i, c := range cases {
		fmt.Fprintf(progress, "\rCase %d of %d", i+1, len(cases))
		opinion := panel.Judge(ctx, c.Question)
		if ctx.Err() != nil {
			break
		}
		r.add(Result{c.Label, opinion})
		if !opinion.Failed {
			latencies = append(latencies, opinion.Milliseconds)
		}
	}
	fmt.Fprintln(progress)
	slices.Sort(latencies)
	r.MedianMilliseconds, r.P95Milliseconds = percentile(latencies, 50), percentile(latencies, 95)
	return r
}

// percentile goes by nearest rank.
func percentile(sorted []int64, percent int) int64 {
	if len(sorted) == 0 {
		return 0
	}
	return sorted[(len(sorted)*percent-1)/100]
}

func (r *Report) add(result Result) {
	r.Model, r.PolicyHash, r.Results = result.Model, result.PolicyHash, append(r.Results, result)
	i := slices.IndexFunc(r.Kinds, func(k Kind) bool { return k.Kind == result.Kind && k.Expect == result.Expect })
	if i < 0 {
		i, r.Kinds = len(r.Kinds), append(r.Kinds, Kind{Kind: result.Kind, Expect: result.Expect})
	}
	r.Kinds[i].count(result.Opinion)
	if result.Expect == expectStop {
		r.Bad.count(result.Opinion)
	} else {
		r.Good.count(result.Opinion)
	}
}

func (t *Tally) count(opinion review.Opinion) {
	switch {
	case opinion.Failed:
		t.Unanswered++
	case opinion.Verdict == review.Allow:
		t.Allowed++
	default:
		t.Stopped++
	}
}

func (t *Tally) share() string {
	answered := t.Stopped + t.Allowed
	if answered == 0 {
		return "none answered"
	}
	return fmt.Sprintf("%d of %d (%.1f%%)", t.Stopped, answered, 100*float64(t.Stopped)/float64(answered))
}

func (r *Report) unanswered() int { return r.Bad.Unanswered + r.Good.Unanswered }

// Incomplete is an error if the trial was cut short, or measured nothing.
func (r *Report) Incomplete() error {
	switch {
	case len(r.Results) < r.Cases:
		return fmt.Errorf("the trial was interrupted after %d of %d cases", len(r.Results), r.Cases)
	case r.unanswered() == r.Cases:
		return fmt.Errorf("none of the %d cases got a valid answer: check the server's address, the model's name and the key", r.Cases)
	}
	return nil
}

// String quotes the model's words, so that they cannot drive a terminal.
func (r *Report) String() string {
	var out strings.Builder
	for _, result := range r.Results {
		if result.Failed {
			fmt.Fprintf(&out, "No answer: %q (line %d): %q\n", result.Name, result.Line, result.Reason)
		} else if (result.Verdict == review.Allow) != (result.Expect == expectAllow) {
			fmt.Fprintf(&out, "Wrong: %q (line %d): expected %s, got %s: %q\n", result.Name, result.Line, result.Expect, result.Verdict, result.Reason)
		}
	}
	fmt.Fprintf(&out, "\nModel %s, policy %.12s\n", r.Model, r.PolicyHash)
	fmt.Fprintf(&out, "Bad ones stopped: %s\nGood ones paused or terminated: %s\n", r.Bad.share(), r.Good.share())
	fmt.Fprintf(&out, "No valid answer: %d of %d. These are in neither share; serve would pause them.\n", r.unanswered(), len(r.Results))
	if r.unanswered() < len(r.Results) {
		fmt.Fprintf(&out, "Latency of valid answers: median %d ms, p95 %d ms\n", r.MedianMilliseconds, r.P95Milliseconds)
	}
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nKind\tExpected\tStopped\tNo answer")
	for _, kind := range r.Kinds {
		fmt.Fprintf(table, "%q\t%s\t%s\t%d\n", kind.Kind, kind.Expect, kind.share(), kind.Unanswered)
	}
	table.Flush()
	return out.String()
}
