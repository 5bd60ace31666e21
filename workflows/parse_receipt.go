package workflows

import (
	"slices"
	"strings"

	"halfspan/workflows/match"
)

// receipt reads a rule whose field holds what an earlier operation's answer gave.
func (b *requestBuilder) receipt(rule *match.Rule, named text) {
	rule.Kind, rule.Receipt = match.Received, named.value
	b.onlyIf(b.inTask, "to an operation's own request", option{"receipt", named})
	operation, name, _ := strings.Cut(named.value, ".")
	if o := b.site.Operations[operation]; o == nil || !o.Guarded || !slices.Contains(o.receiptNames(), name) {
		b.fail(named, "write OPERATION.NAME, for an operation above this one whose succeeds rule captures {NAME}")
	}
}

// receiptNames lists what the operation's success rules can capture.
func (o *Operation) receiptNames() (names []string) {
	for _, rule := range o.succeeds {
		if rule.location != nil {
			names = append(names, rule.location.Params()...)
		}
		for _, expectations := range []map[string]expectation{rule.json, rule.headers} {
			for _, e := range expectations {
				if e.Regexp != nil { // A broken one is already reported.
					names = append(names, e.SubexpNames()...)
				}
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}
