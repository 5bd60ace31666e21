package workflows

import (
	"net/http"
	"slices"

	"halfspan/workflows/match"
	"halfspan/workflows/page"
)

// Guards reports whether a request, whatever its body, loosely resembles one that needs a permit
// or is forbidden.
func (s *Site) Guards(request match.Request) bool {
	head := match.Head(request)
	return s.banOn(head) != nil || slices.ContainsFunc(resembled(&s.operations, head), func(o *Operation) bool { return o.Guarded })
}

// ScreenEveryone reports whether unknown traffic must have its body read for CheckEveryone. It
// allocates nothing for a plain, lower-case path that no operation with rules for everyone has.
func (s *Site) ScreenEveryone(method, rawPath, rawQuery string, header http.Header) bool {
	request := match.Request{Method: method, RawPath: rawPath, RawQuery: rawQuery, Header: header}
	if !s.forEveryone.Reaches(request) {
		return false
	}
	head := match.Head(request)
	for o := range s.forEveryone.Near(head) {
		if o.Request.Resembles(head) {
			return true
		}
	}
	return slices.ContainsFunc(s.mistakable(head), (*Operation).forEveryone)
}

func resembled(index *match.Index[*Operation], r *match.Reading) (found []*Operation) {
	for o := range index.Near(r) {
		if o.Request.Resembles(r) && !slices.Contains(found, o) {
			found = append(found, o)
		}
	}
	return found
}

// Kind is what a supervised request turned out to be.
type Kind int

// The kinds of request that are not refused.
const (
	Read       Kind = iota + 1 // any other read
	PublicRead                 // passes for a terminated session too
	WebSocket                  // a listed handshake
	Unguarded                  // needs no permit
	Guarded                    // needs a permit
)

// Identified is a supervised request that has its one exact form.
type Identified struct {
	Kind Kind
	// Operation and Match are set for Guarded and Unguarded.
	Operation *Operation
	*match.Match
	// User is the value of the sign-in field that login.user names, if this request has it.
	User string
}

// Identify says what a supervised request is, or why it is refused. The body must be whole.
func (s *Site) Identify(request match.Request) (Identified, *match.Refusal) {
	if refusal := s.checkSize(request); refusal != nil {
		return Identified{}, refusal
	}
	r := match.Read(request)
	if ban := s.banOn(r); ban != nil {
		return Identified{}, match.Refuse(match.Forbidden, "The site forbids agents this request to %s.", ban.path)
	}
	if refusal := r.CheckPlain(); refusal != nil {
		return Identified{}, refusal
	}
	if r.Upgrades() {
		if r.OpensWebSocket() && fitsAny(&s.webSockets, r) && len(resembled(&s.operations, r))+len(s.mistakable(r)) == 0 {
			return Identified{Kind: WebSocket}, nil
		}
		return Identified{}, match.Refuse(match.UnlistedWrite, "The site file lists no WebSocket at this path.")
	}
	near := resembled(&s.operations, r)
	found, refusal := s.exactly(near, r)
	switch {
	case refusal != nil || found.Operation != nil:
		return found, refusal
	case !r.Reads():
		return Identified{}, s.unlisted(r)
	}
	if refusal := r.CheckRead(); refusal != nil {
		return Identified{}, refusal
	}
	if found := s.mistakable(r); len(found) > 0 {
		return Identified{}, match.Refuse(match.Ambiguous, "The request could be read as %s, and no route of the site file describes it.", found[0].Name)
	}
	if fitsAny(&s.public, r) {
		return Identified{Kind: PublicRead}, nil
	}
	return Identified{Kind: Read}, nil
}

func (s *Site) checkSize(request match.Request) *match.Refusal {
	if int64(len(request.Body)) > s.Limits.Body {
		return match.Refuse(match.TooLarge, "The body is over the limit of %d bytes.", s.Limits.Body)
	}
	return nil
}

// unlisted refuses a write, and says what sets it apart from the writes listed at its path.
func (s *Site) unlisted(r *match.Reading) *match.Refusal {
	samePath := slices.DeleteFunc(s.operations.Find(r.Request), func(o *Operation) bool { return o.Request.Method != r.Method })
	if _, closest := s.exactly(samePath, r); closest != nil {
		return match.Refuse(match.UnlistedWrite, "The site file lists no such write. %s", closest.Cause)
	}
	return match.Refuse(match.UnlistedWrite, "The site file lists no such write.")
}

// exactly finds the one operation whose form the request has. Failing that, it returns the
// refusal of the closest, if there is any.
func (s *Site) exactly(near []*Operation, r *match.Reading) (Identified, *match.Refusal) {
	var found Identified
	var closest *match.Refusal
	var closeness int
	for _, o := range near {
		m, refusal := o.Request.Match(r, s.passing)
		switch {
		case refusal != nil:
			if c := o.Request.Closeness(r); c > closeness {
				closest, closeness = refusal, c
			}
		case found.Operation != nil:
			return Identified{}, match.Refuse(match.Ambiguous, "The request is both %s and %s; the site file must tell them apart.", found.Operation.Name, o.Name)
		default:
			found = Identified{Kind: Unguarded, Operation: o, Match: m}
		}
	}
	if found.Operation == nil {
		return found, closest
	}
	for _, o := range near {
		if o.Guarded && o.Request.Shadows(found.Operation.Request, r) {
			return Identified{}, match.Refuse(match.Ambiguous, "The request has the form of %s, but could be read as %s.", found.Operation.Name, o.Name)
		}
	}
	if found.Operation.Guarded {
		found.Kind = Guarded
	}
	if found.Operation.Name == s.Login.UserOperation {
		found.User = found.Field(s.Login.UserField)
	}
	return found, nil
}

func fitsAny(pages *match.Index[*page.Route], r *match.Reading) bool {
	for p := range pages.Near(r) {
		if _, ok := p.Path.Match(r.RawPath); ok {
			return true
		}
	}
	return false
}

// sift finishes the indexes, once every entry is known.
func (s *Site) sift() {
	needs := func(o *Operation) []match.Need { return o.Request.Needs() }
	s.operations.Sift(needs)
	s.forEveryone.Sift(needs)
	s.forbidden.Sift(func(f *ban) []match.Need { return match.NeedsOf(f.marks) })
}

// CheckEveryone applies the bounds, rules and closures that hold for all callers, to a request
// without a permit. It returns nil for a request that is none of their business.
func (s *Site) CheckEveryone(request match.Request) *match.Refusal {
	r := match.Read(request)
	for _, o := range append(resembled(&s.forEveryone, r), s.mistakable(r)...) {
		if !o.forEveryone() {
			continue
		}
		if refusal := s.checkSize(request); refusal != nil {
			return refusal
		}
		values, refusal := o.Request.MatchAnyone(r, o.everyone)
		switch {
		case refusal != nil && s.isOtherUse(o, r):
		case o.PermitEveryone:
			return match.Refuse(match.PermitRequired, "The operation %s needs a permit, whoever asks.", o.Name)
		case refusal != nil:
			return refusal
		default:
			if err := o.checkRules(func(rule *Rule) bool { return rule.Everyone }, values, nil, "", ""); err != nil {
				return match.Refuse(match.RuleFailed, "%s", err)
			}
		}
	}
	return nil
}

// isOtherUse reports whether a request that resembles o, without having its form, is something else.
func (s *Site) isOtherUse(o *Operation, r *match.Reading) bool {
	if _, refusal := o.Request.MatchAnyone(r, nil); refusal == nil {
		return false // It has the form, and only its values are at fault.
	}
	return slices.ContainsFunc(s.operations.Find(r.Request), func(other *Operation) bool {
		if other == o || o.Request.Shadows(other.Request, r) {
			return false
		}
		_, refusal := other.Request.MatchAnyone(r, nil)
		return refusal == nil
	})
}
