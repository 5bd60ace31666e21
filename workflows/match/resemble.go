package match

import (
	"net/http"
	"slices"

	"halfspan/workflows/limits"
	"halfspan/workflows/page"
)

// Commands returns the consts in the body of a write to a script that choose what the script does.
// Scripts often read them from the query of a GET as well.
func (p *Pattern) Commands() []Mark {
	if !slices.ContainsFunc(p.Path.Segments(), func(s page.Segment) bool { return isScript(looseSegment(s.Prefix)) }) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p.marks[:p.bodyMarks]), func(m Mark) bool {
		inQuery := slices.ContainsFunc(p.Query, func(f Field) bool { return f.Kind == Const && NewMark(f.Name).name == m.name })
		return !m.telling && !m.firm && !inQuery
	})
}

// Asks returns the pattern's marks if it is a read.
func (p *Pattern) Asks() []Mark {
	if !isRead(p.Method) {
		return nil
	}
	return p.marks
}

// MarkedRead reports whether the pattern is a read that its const fields tell from other reads.
func (p *Pattern) MarkedRead() bool { return isRead(p.Method) && len(p.marks) > 0 }

// RulesOut reports whether the request lacks a const that the site file says identifies the pattern.
func (p *Pattern) RulesOut(r *Reading) bool {
	return slices.ContainsFunc(p.marks, func(m Mark) bool { return m.firm && !r.MayCarry([]Mark{m}) })
}

// FieldsIn names the fields of a read's pattern that an application could find in the request: each
// const that marks it, and each other field with any value.
func (p *Pattern) FieldsIn(r *Reading) (names []string) {
	add := func(f Field, looseName string) {
		mark, isMark := f.mark(f.Name)
		if f.Kind != Const && f.Kind != Absent {
			mark, isMark = Mark{}, true
		}
		mark.name = looseName
		if _, carried := r.marked(mark); isMark && (carried || r.looseFields().unreadable) {
			names = append(names, f.Name)
		}
	}
	for _, f := range p.Query {
		add(f, NewMark(f.Name).name)
	}
	for _, f := range p.Headers {
		if f.Kind != Opaque { // A page sends its token with every request.
			add(f, headerMark+plainHeaderName(f.Name))
		}
	}
	return names
}

// Resembles reports whether an application could take a request for this pattern, given that an
// Index found the pattern by the request's path.
func (p *Pattern) Resembles(r *Reading) bool {
	if !p.resemblesMethod(r) {
		return false
	}
	if len(p.marks) == 0 || r.headOnly || r.looseFields().unreadable {
		return true
	}
	// Any other const may be one that the application ignores, such as a button's label, or has a
	// default for. Changing it must not be limits.LooseText to pass for something else.
	carriesOne := false
	for _, mark := range p.marks {
		present, carried := r.marked(mark)
		if need, needed := p.need(mark); needed && !carried && (present || !need.orAbsent) {
			return false
		}
		carriesOne = carriesOne || carried
	}
	hasInput := func(name string) bool { return len(r.looseFields().values[name]) > 0 }
	return carriesOne || (!isRead(p.Method) && (len(p.inputNames) == 0 || slices.ContainsFunc(p.inputNames, hasInput)))
}

func (p *Pattern) resemblesMethod(r *Reading) bool {
	// What acts on a GET seldom looks at the method, and many handlers take POST, PUT and PATCH alike.
	submits := func(method string) bool { return !isRead(method) && method != http.MethodDelete }
	return isRead(p.meant) || (submits(p.meant) && submits(r.Method)) || r.MayUse(p.meant)
}

// Shadows reports whether a request that has other's form could still be read as p: it has all of
// p's marks, and p says more about it than other does.
func (p *Pattern) Shadows(other *Pattern, r *Reading) bool {
	if p == other || (!isRead(p.meant) && !r.MayUse(p.meant)) || !r.MayCarry(p.marks) {
		return false
	}
	return p.Path.Compare(other.Path) > 0 || slices.ContainsFunc(p.marks, func(m Mark) bool {
		return !slices.ContainsFunc(other.marks, m.Equal)
	})
}

// Closeness ranks the patterns that refused a request, to find the one that it was meant to be.
// It is at least 1.
func (p *Pattern) Closeness(r *Reading) int {
	closeness := 1
	for _, part := range r.parts() {
		for _, name := range part.fields.names {
			if p.HasField(name) {
				closeness++
			}
		}
	}
	if r.MayCarry(p.marks) {
		closeness += 2 * limits.Fields * (1 + len(p.marks))
	}
	if _, ok := p.Path.Match(r.RawPath); ok && p.Method == r.Method {
		closeness += limits.Fields * limits.Fields
	}
	return closeness
}
