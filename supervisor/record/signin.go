package record

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"halfspan/supervisor/browser"
	"halfspan/workflows/limits"
	"halfspan/workflows/page"
)

// passingCookie names cookies that carry no login, however long they are.
var passingCookie = regexp.MustCompile(`(?i)[cx]srf|antiforgery|flash|redirect|return|pref|consent|^_(ga|gid|gcl|fbp|pk_|hj)`)

// signInFields is the most that a sign-in asks for: a company, a user, a password and a code.
const signInFields = 4

// A signIn is the part of a recording that began a login.
type signIn struct {
	// approach are the clicks that led to its form, and steps those of the last attempt.
	approach, steps []*step
	write           *browser.Exchange
	cookies         []string
	header          string
}

// splitSignIn finds a sign-in at the start: a short form with one password, after which requests
// carry a login. A password anywhere else is part of the task, whose writes need permits.
func (d *drafter) splitSignIn(steps []*step) (*signIn, []*step) {
	var found *signIn
	rest := steps
	for {
		end := slices.IndexFunc(rest, (*step).hasWrites) + 1
		attempt := rest[:end]
		typed := slices.DeleteFunc(slices.Clone(attempt), func(s *step) bool { return s.Action != page.Fill })
		passwords := slices.DeleteFunc(slices.Clone(typed), func(s *step) bool { return !s.isPassword() })
		if len(passwords) != 1 || len(typed) > signInFields || attempt[end-1].Address != passwords[0].Address {
			break
		}
		write := attempt[end-1].writes[0]
		form := slices.IndexFunc(attempt, func(s *step) bool { return s.Action != page.Click && s.Address == passwords[0].Address })
		if found == nil {
			found = &signIn{approach: attempt[:form]}
		} else if write.URL.Path != found.write.URL.Path || !slices.EqualFunc(bodyOf(write).fields, bodyOf(found.write).fields, func(a, b field) bool { return a.name == b.name }) {
			break
		}
		// After a wrong password, the page may have kept the user's name.
		kept := slices.DeleteFunc(found.steps, func(earlier *step) bool {
			return earlier.Action != page.Fill || slices.ContainsFunc(typed, func(s *step) bool { return s.Locator == earlier.Locator })
		})
		found.steps, found.write, rest = slices.Concat(kept, attempt[form:]), write, rest[end:]
	}
	if found == nil {
		return nil, steps
	}
	if d.findLogin(found); found.header == "" && len(found.cookies) == 0 {
		return nil, steps
	}
	return found, rest
}

// findLogin looks for what the requests after the sign-in carry. It prefers the cookies of writes,
// since a message that rides on one redirect would end the login each time that it is deleted.
func (d *drafter) findLogin(in *signIn) {
	cookies, onWrites, issued := map[string]bool{}, map[string]bool{}, tokensFrom(in.write)
	for _, x := range d.recording.Exchanges[slices.Index(d.recording.Exchanges, in.write)+1:] {
		if originOf(x.URL) != d.upstream {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(x.Header)) {
			if name != "Cookie" && name != "Referer" && !passingCookie.MatchString(name) && (name == "Authorization" || issued.endOf(x.Header.Get(name))) {
				in.header = cmp.Or(in.header, name)
			}
		}
		for name, value := range cookiesOf(x) {
			if len(value) >= limits.RecordToken && !passingCookie.MatchString(name) {
				name = hexRun.ReplaceAllString(name, "*") // A hash in a name differs between installations.
				if cookies[name] = true; x.Writes() {
					onWrites[name] = true
				}
			}
		}
	}
	if len(onWrites) > 0 {
		cookies = onWrites
	}
	in.cookies = slices.Sorted(maps.Keys(cookies))
}

// tokens are the values in an answer that could carry a login.
type tokens []field

func tokensFrom(x *browser.Exchange) tokens {
	return slices.DeleteFunc(answerOf(x), func(f field) bool { return len(f.value) < limits.RecordToken || !looksRandom(f.value) })
}

func (ts tokens) endOf(header string) bool {
	return slices.ContainsFunc(ts, func(f field) bool { return strings.HasSuffix(header, f.value) })
}

// renewsLogin reports whether a write says nothing, and only swaps the login's token for another.
func (d *drafter) renewsLogin(x *browser.Exchange) bool {
	if len(x.Body) > 0 || x.BodyUnavailable || x.URL.RawQuery != "" || x.Header.Get("Authorization") == "" {
		return false
	}
	issued := tokensFrom(x)
	return len(issued) > 0 && slices.ContainsFunc(d.recording.Exchanges, func(later *browser.Exchange) bool {
		return later.Sent.After(x.Sent) && issued.endOf(later.Header.Get("Authorization"))
	})
}

// signInRoutes gives the sign-in its pages. It returns the steps that a replay needs.
func (d *drafter) signInRoutes(in *signIn, task []*step) []*step {
	start, form := task[0].page, in.steps[0].page
	steps := in.steps
	// If the task starts where the owner had to ask for the form, the supervisor must ask too.
	asked := len(in.approach) > 0 && samePlace(in.approach[0].page, start) && !slices.ContainsFunc(in.approach, func(s *step) bool { return s.Action != page.Click })
	if asked {
		steps = slices.Concat(in.approach, steps)
	} else if opened := d.target.Address; len(in.approach) > 0 || (opened.String() == form.String() && opened.String() != start.String()) {
		d.note("The sign-in runs when the site shows its form. If the workflow's first page opens without one, record again from that page.")
	}
	for i, s := range steps {
		if i > 0 && s.Address == steps[i-1].Address {
			s.route = steps[i-1].route
			continue
		}
		r, marker := d.placeOf(s.page, nil), s
		if r.Name = "signed_out"; s.Address == in.steps[0].Address {
			r.Name, marker = "sign_in", in.steps[slices.IndexFunc(in.steps, (*step).isPassword)]
		}
		if asked && i > 0 {
			r.Query = selectors(s.page)
		}
		if asked || slices.ContainsFunc(task, func(t *step) bool { return r.Fits(t.page) }) {
			r.marker = marker
		}
		s.route = d.addRoute(r)
	}
	return steps
}

// writeSignIn lists the one write that needs no permit, and returns the names of its secrets.
func (d *drafter) writeSignIn(in *signIn, steps []*step) (names []string) {
	name := d.operationNames.claim("sign_in")
	rules := &ruler{drafter: d, name: name, exchange: in.write, signIn: in}
	request := rules.request(block())
	d.decide(get(request, "request"), name, "taken for the sign-in, so it needs no permit; if it is anything else, make it an operation")
	put(d.section("unguarded"), name, request)

	written := sequence()
	for i, s := range steps {
		entry := d.stepNode(s)
		switch s.Action {
		case page.Fill:
			secret := "user"
			if s.isPassword() {
				secret = "password"
			} else if slices.Contains(names, secret) {
				secret = identifier(d.secrets.from(s.Title), "answer")
			}
			names = append(names, unused(secret, func(n string) bool { return slices.Contains(names, n) }))
			put(entry, "secret", text(names[len(names)-1]))
		case page.Select, page.Check:
			put(entry, "value", text(d.secrets.from(s.Value)))
		}
		if i+1 == len(steps) {
			put(entry, "sends", text(name))
		}
		written.Content = append(written.Content, entry)
	}
	login := d.section("login")
	if get(login, "cookies") == nil && get(login, "header") == nil {
		if len(in.cookies) > 0 {
			put(login, "cookies", list(in.cookies...))
		}
		if len(in.cookies) > 1 {
			d.decide(get(login, "cookies"), "login", "keep only the cookies that sign a person in; a change in any other would end the agent's task")
		}
		login.Content = append(login.Content, block("header", in.header).Content...)
	}
	put(login, "steps", written)
	return names
}
