package workflows

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/idna"

	"halfspan/workflows/limits"
	"halfspan/workflows/match"
)

func (b *builder) addresses(options Options) {
	spec, site := b.spec, b.site
	replaced := func(t text, with string) *url.URL {
		if with != "" {
			t = text{position{max(t.line, 1), t.column}, with}
		}
		return b.origin(t)
	}
	site.Origin, site.Upstream = replaced(spec.Origin, options.Origin), replaced(spec.Upstream, options.Upstream)
	site.Console = b.origin(spec.Console)
	if site.Origin != nil && site.Console != nil && site.Origin.Hostname() == site.Console.Hostname() {
		b.fail(spec.Console, "the console needs a host name of its own, since cookies ignore ports")
	}
	site.OtherOrigins, site.SignedAgents = b.origins(spec.OtherOrigins), b.origins(spec.SignedAgents)
	if site.Console != nil && slices.Contains(site.OtherOrigins, site.Console.String()) {
		b.fail(spec.Console, "the console is listed in other_origins, and an agent's browser may never open it")
	}
}

func (b *builder) origin(t text) *url.URL {
	if !t.given() {
		return nil
	}
	u, err := url.Parse(strings.TrimSpace(t.value))
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" ||
		u.User != nil || (u.Path != "" && u.Path != "/") || u.RawQuery != "" || u.Fragment != "" {
		b.fail(t, "write only a scheme, a host and any port, as in https://bank.example")
		return nil
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	host, err := idna.ToASCII(strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(u.Host), ":"), defaultPort))
	if err != nil {
		b.fail(t, "the host is not valid: %v", err)
	}
	return &url.URL{Scheme: u.Scheme, Host: host}
}

func (b *builder) origins(texts list[text]) []string {
	var origins []string
	for _, t := range texts {
		if u := b.origin(t); u != nil {
			origins = append(origins, u.String())
		}
	}
	return origins
}

func (b *builder) settings() {
	spec, site := b.spec, b.site
	if spec.Site.given() && strings.TrimSpace(site.Name) == "" {
		b.fail(spec.Site, "give the site the name that approvers know it by")
	}
	site.Public, site.WebSockets = b.templates(spec.Public), b.templates(spec.WebSockets)
	site.Alerts, site.Enforce, site.PreserveHost = spec.Alerts.value, spec.Enforce.orTrue(), spec.PreserveHost.orTrue()

	body, burst := spec.Limits.Body, spec.Limits.SessionBurst
	site.Limits = Limits{Body: int64(cmp.Or(body.n, limits.Body)), SessionBurst: cmp.Or(burst.n, limits.SessionBurst)}
	if body.given() && (body.n == 0 || body.n > limits.BodyCeiling) {
		b.fail(body, "the body limit is from 1 byte to %dMB", limits.BodyCeiling>>20)
	}
	if burst.given() && burst.n == 0 {
		b.fail(burst, "session_burst is at least 1")
	}
	for _, f := range spec.Forbidden {
		b.forbid(f)
	}
	b.upstreamAuth()

	for _, t := range spec.Headers {
		name, wild := strings.CutSuffix(t.value, "*")
		if name = b.header(text{t.position, name}); match.Overrides(name) {
			b.fail(t, "%s overrides the method or the path, and never passes", name)
		}
		if wild {
			name += "*"
		}
		site.Headers = append(site.Headers, name)
	}
	passing := append(slices.Clone(site.Headers), spec.Login.Header.value)
	if spec.Edge.given() {
		site.Edge = b.edge(spec.Edge)
		passing = append(passing, site.Edge.Headers()...)
	}
	site.passing = match.PassingHeaders(passing...)
}

func (b *builder) forbid(spec forbiddenSpec) {
	f := &Forbidden{}
	f.Method, f.Path = b.requestLine(spec.Request, true)
	for _, e := range slices.Concat(spec.Query, spec.Body) {
		wanted := values(e.Value)
		if slices.Contains(wanted, "*") {
			wanted = nil
		}
		f.marks = append(f.marks, match.NewMark(e.Key.value, wanted...))
	}
	// An application that acts on a GET's fields acts on them under any method.
	if f.Method == http.MethodGet && len(f.marks) > 0 {
		f.Method = ""
	}
	b.site.Forbidden = append(b.site.Forbidden, f)
	b.indexForbidden(f)
}

func (b *builder) indexForbidden(f *Forbidden) {
	b.site.forbidden.Add(f.Path, f)
	if len(f.marks) > 0 {
		b.site.forbidden.AddFallback(f.Path, f)
	}
}

// forbidCommandsInReads keeps a GET from saying what an operation's body says, such as do=save.
func (b *builder) forbidCommandsInReads() {
	listed := b.marksOfReads()
	for _, o := range b.site.Operations {
		if !o.Guarded || o.Request == nil {
			continue
		}
		for _, command := range o.Request.Commands() {
			if !listed[command.Key()] {
				b.indexForbidden(&Forbidden{Method: http.MethodGet, Path: o.Request.Path, marks: []match.Mark{command}})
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
		if o.Request != nil {
			add(o.Request.Asks()...)
		}
		if o.Baseline != nil {
			add(o.Baseline.Request.Asks()...)
		}
	}
	return keys
}

// edgePresets hold the names that each edge sends, or that the docs have its owner's rules send.
var edgePresets = map[string]Edge{
	"cloudflare": {
		ClientIPHeader: "Cf-Connecting-Ip", ScoreHeader: "Cf-Bot-Score", VerifiedHeader: "Cf-Verified-Bot",
		CategoryHeader: "X-Verified-Bot-Category", AssistantCategories: []string{"AI Assistant"},
	},
	"fastly": {
		ClientIPHeader: "Fastly-Client-Ip", VerifiedHeader: "X-Verified-Bot",
		CategoryHeader: "X-Verified-Bot-Category", AssistantCategories: []string{"AI-FETCHER"},
	},
	"aws_waf": {
		VerifiedHeader: "X-Amzn-Waf-Verified-Bot",
		CategoryHeader: "X-Amzn-Waf-Bot-Category", AssistantCategories: []string{"ai"},
	},
}

func (b *builder) edge(spec edgeSpec) *Edge {
	edge := edgePresets[spec.Preset.value]
	edge.Preset = spec.Preset.value
	edge.SecretHeader, edge.SecretEnv = b.secretHeader(spec, spec.SecretHeader, spec.SecretEnv)
	edge.ClientIPHeader = cmp.Or(b.header(spec.ClientIPHeader), edge.ClientIPHeader)
	edge.ScoreHeader = cmp.Or(b.header(spec.ScoreHeader), edge.ScoreHeader)
	edge.VerifiedHeader = cmp.Or(b.header(spec.VerifiedHeader), edge.VerifiedHeader)
	edge.CategoryHeader = cmp.Or(b.header(spec.CategoryHeader), edge.CategoryHeader)
	if spec.AssistantCategories != nil {
		edge.AssistantCategories = values(spec.AssistantCategories)
	}
	for _, t := range spec.Networks {
		network, err := parseNetwork(t.value)
		if err != nil || network.Bits() == 0 {
			b.fail(t, "write the edge's own addresses, as in 192.0.2.0/24")
		}
		edge.Networks = append(edge.Networks, network.Masked())
	}
	if edge.SecretHeader == "" && len(edge.Networks) == 0 {
		b.fail(spec, "anyone could pose as this edge; give secret_header and secret_env, or networks")
	}
	return &edge
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (b *builder) secretHeader(where located, header, variable text) (string, string) {
	if header.given() != variable.given() {
		b.fail(where, "a secret needs both its header and secret_env")
	}
	if variable.given() && !variableName.MatchString(variable.value) {
		b.fail(variable, "secret_env is the name of an environment variable, and not the secret")
	}
	return b.header(header), variable.value
}

func (b *builder) upstreamAuth() {
	spec := b.spec.UpstreamAuth
	if !spec.given() {
		return
	}
	auth := &UpstreamAuth{CertFile: spec.CertFile.value, KeyFile: spec.KeyFile.value, CAFile: spec.CAFile.value}
	auth.Header, auth.SecretEnv = b.secretHeader(spec, spec.Header, spec.SecretEnv)
	if *auth == (UpstreamAuth{}) || (auth.CertFile == "") != (auth.KeyFile == "") {
		b.fail(spec, "give header and secret_env, or cert_file and key_file")
	}
	b.onlyIf(b.site.Upstream == nil || b.site.Upstream.Scheme == "https", "to an https upstream",
		option{"cert_file", spec.CertFile}, option{"ca_file", spec.CAFile})
	b.site.UpstreamAuth = auth
}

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
	if len(spec.Steps) > 0 || spec.User.given() {
		if login.IsZero() {
			b.fail(spec, "say what carries the login: cookies, or a header")
		}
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
