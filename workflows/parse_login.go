package workflows

import (
	"regexp"
	"strings"
)

var cookieName = regexp.MustCompile(`^[^\s;=,"]+$`)

func (b *builder) login() {
	spec, login := &b.spec.Login, &b.site.Login
	b.digests["login"] = digest(spec)
	login.Cookies, login.Header = values(spec.Cookies), b.header(spec.Header)
	for _, t := range spec.Cookies {
		if !cookieName.MatchString(t.value) {
			b.fail(t, "%q is no cookie name", t.value)
		}
	}
	if (len(spec.Steps) > 0 || spec.User.given()) && login.IsZero() {
		b.fail(spec, "say what carries the login: cookies, or a header")
	}
	login.Steps = b.steps(spec.Steps, nil, true)

	signIn := spec.SignIn
	for _, step := range spec.Steps {
		for _, send := range step.Sends {
			if b.unguarded(send.Operation) != nil && spec.SignIn == nil {
				signIn = append(signIn, send.Operation)
			}
		}
	}
	for _, t := range signIn {
		if o := b.unguarded(t); o != nil {
			o.SignIn = true
		}
	}
	for _, t := range spec.SignOut {
		if o := b.unguarded(t); o != nil {
			o.SignOut = true
		}
	}
	if spec.User.given() {
		b.loginUser(spec.User)
	}
}

func (b *builder) loginUser(t text) {
	name, field, ok := strings.Cut(t.value, ".")
	if !ok {
		b.fail(t, "write the user as OPERATION.FIELD, as in submit_login.user")
		return
	}
	switch o := b.unguarded(text{t.position, name}); {
	case o == nil:
	case !o.Request.HasField(field):
		b.fail(t, "%s lists no field %q", name, field)
	case len(o.succeeds) == 0:
		b.fail(t, "%s needs a succeeds rule, so that a failed sign-in cannot name the user", name)
	default:
		o.SignIn, b.site.Login.UserOperation, b.site.Login.UserField = true, name, field
	}
}

func (b *builder) unguarded(t text) *Operation {
	switch o := b.site.Operations[t.value]; {
	case o == nil:
		b.unknown(t, "unguarded write", b.spec.Unguarded.names())
	case o.Guarded:
		b.fail(t, "signing in and out needs no permit; list %s under unguarded", t.value)
	default:
		return o
	}
	return nil
}
