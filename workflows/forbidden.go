package workflows

import (
	"net/http"
	"slices"

	"halfspan/workflows/match"
	"halfspan/workflows/page"
)

// A ban describes requests that no supervised client may make.
type ban struct {
	method string // empty for any
	path   page.Template
	marks  []match.Mark
}

// banOn returns the first ban that the request could fall under, or nil.
func (s *Site) banOn(r *match.Reading) *ban {
	for f := range s.forbidden.Near(r) {
		if (f.method == "" || r.MayUse(f.method)) && r.MayCarry(f.marks) {
			return f
		}
	}
	return nil
}

func (b *builder) forbid(spec forbiddenSpec) {
	f := &ban{}
	f.method, f.path = b.requestLine(spec.Request, true)
	for _, e := range slices.Concat(spec.Query, spec.Body) {
		wanted := values(e.Value)
		if slices.Contains(wanted, "*") {
			wanted = nil
		}
		f.marks = append(f.marks, match.NewMark(e.Key.value, wanted...))
	}
	// An application that acts on a GET's fields acts on them under any method.
	if f.method == http.MethodGet && len(f.marks) > 0 {
		f.method = ""
	}
	b.addBan(f)
}

func (b *builder) addBan(f *ban) {
	b.site.forbidden.Add(f.path, f)
	if len(f.marks) > 0 {
		b.site.forbidden.AddFallback(f.path, f)
	}
}

// forbidCommandsInReads keeps a GET from saying what an operation's body says, such as do=save.
func (b *builder) forbidCommandsInReads() {
	listed := b.marksOfReads()
	for _, o := range b.site.Operations {
		if !o.Guarded {
			continue
		}
		for _, command := range o.Request.Commands() {
			if !listed[command.Key()] {
				b.addBan(&ban{method: http.MethodGet, path: o.Request.Path, marks: []match.Mark{command}})
			}
		}
	}
}

// marksOfReads returns the keys of the fields and values that routes, baselines and listed GETs have.
func (b *builder) marksOfReads() map[string]bool {
	keys := map[string]bool{}
	add := func(marks ...match.Mark) {
		for _, mark := range marks {
			keys[mark.Key()] = true
		}
	}
	for _, route := range b.routes {
		for name, value := range route.Query {
			add(match.NewMark(name, value))
		}
	}
	for _, o := range b.site.Operations {
		add(o.Request.Asks()...)
		if o.Baseline != nil {
			add(o.Baseline.Request.Asks()...)
		}
	}
	return keys
}
