package workflows

import (
	"cmp"
	"slices"
	"strings"

	"halfspan/workflows/limits"
	"halfspan/workflows/match"
)

func (b *builder) settings() {
	spec, site := b.spec, b.site
	if spec.Site.given() && strings.TrimSpace(site.Name) == "" {
		b.fail(spec.Site, "give the site the name that approvers know it by")
	}
	site.Public = b.templates(spec.Public)
	for _, path := range site.Public {
		site.public.Add(path, site.addPage(path, nil))
	}
	for _, path := range b.templates(spec.WebSockets) {
		site.webSockets.Add(path, site.addPage(path, nil))
	}
	site.ReceiptsSecretEnv = b.variable(spec.Receipts.SecretEnv)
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

func (b *builder) secretHeader(where located, header, variable text) (string, string) {
	if header.given() != variable.given() {
		b.fail(where, "a secret needs both its header and secret_env")
	}
	return b.header(header), b.variable(variable)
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
