package workflows

import (
	"net/http"
	"regexp"
	"slices"
	"time"

	"halfspan/workflows/filter"
	"halfspan/workflows/limits"
	"halfspan/workflows/match"
	"halfspan/workflows/page"
)

// API says how people delegate to API agents, and how their calls reach the application.
type API struct {
	// IdentityCheck is called with a person's login, and names the subject.
	IdentityCheck *CompanyCheck
	SignIn        string // a path on the site, or empty
	// CredentialHeader, if not empty, gets the secret in the environment variable CredentialEnv on dispatch.
	CredentialHeader, CredentialEnv string
}

// A ReadGrant lets one permit send the same read several times.
type ReadGrant struct {
	Uses int
	For  time.Duration
}

// CallAction is the action of an API call's only step.
const CallAction page.Action = "call"

// Render writes the request that Identify accepts as this operation with these bound values. It
// fails for an operation that requires an opaque field, and its errors quote no value.
func (o *Operation) Render(values match.Values) (match.Request, error) {
	return o.Request.Render(values)
}

type apiSpec struct {
	position
	IdentityCheck text           `key:"identity_check,required" doc:"METHOD /path of the company check that names the person who consents."`
	SignIn        text           `key:"sign_in" doc:"The path to which the consent page sends a person who is signed out."`
	Credential    credentialSpec `key:"credential" doc:"The application's own credential, which is attached on dispatch."`
}

type credentialSpec struct {
	position
	Header    text `key:"header,required" doc:"The header in which the application gets it."`
	SecretEnv text `key:"secret_env,required" doc:"The environment variable that holds the header's whole value."`
}

type readGrantSpec struct {
	position
	Uses count `key:"uses,required" doc:"How often the permit may be used."`
	For  text  `key:"for,required" doc:"How long it lasts, such as 5m."`
}

// returnsSpec tells the word all from a list with a field of that name.
type returnsSpec struct {
	position
	One   text       `key:",short"`
	Paths list[text] `key:",sequence"`
}

// localPath refuses //host and /\host, which browsers take for another site.
var localPath = regexp.MustCompile(`^/([^/\\\s\p{C}][^\\\s\p{C}]*)?$`)

func (b *builder) api() {
	spec := b.spec.API
	if !spec.given() {
		return
	}
	api := &API{IdentityCheck: b.companyCall(spec.IdentityCheck), SignIn: spec.SignIn.value}
	b.site.API = api
	if spec.SignIn.given() && !localPath.MatchString(api.SignIn) {
		b.fail(spec.SignIn, "write a path on this site, such as /login")
	}
	header := spec.Credential.Header
	if !header.given() || !spec.Credential.SecretEnv.given() {
		return
	}
	api.CredentialHeader, api.CredentialEnv = b.secretHeader(spec.Credential, header, spec.Credential.SecretEnv)
	if name := api.CredentialHeader; name == "Content-Type" || (reservedHeader(name) && name != "Cookie") {
		b.fail(header, "the header %s cannot hold the credential: Halfspan handles it itself", name)
	} else if auth := b.site.UpstreamAuth; auth != nil && auth.Header == name {
		b.fail(header, "upstream_auth already uses the header %s; choose another", name)
	}
}

// call opens an operation to API agents, if the file says so.
func (b *builder) call(o *Operation, spec *operationSpec) {
	b.onlyIf(spec.API.on || b.faulty[spec.API.position], "with api: true",
		option{"returns", spec.Returns}, option{"narrow", listAt(spec.Narrow)}, option{"read_grant", spec.ReadGrant})
	if !spec.API.on {
		return
	}
	b.checkCallable(o, spec.API)
	for _, name := range spec.Narrow {
		switch in := b.input(name, o.Inputs); {
		case in == nil || b.untyped[in]:
		case !in.Numeric():
			b.fail(name, "only a number can be narrowed, and %s is a %s", in.Name, in.Type)
		case slices.Contains(o.Narrow, in.Name):
			b.fail(name, "%s is listed twice", in.Name)
		default:
			o.Narrow = append(o.Narrow, in.Name)
		}
	}
	o.Returns, o.ReadGrant = b.returns(spec.Returns), b.readGrant(o, spec.ReadGrant)
	sends := []Send{{Operation: o, Times: 1}}
	if o.ReadGrant != nil {
		sends[0].Times = o.ReadGrant.Uses
	}
	effects := effectsOf(sends)
	o.Call = &Workflow{
		Name: o.Name, Description: o.Description, Revision: hashOf(object{"call " + o.Name: b.digests["operation "+o.Name]}),
		Inputs: o.Inputs, Operations: []*Operation{o}, Effects: effects,
		Steps: []Step{{ID: o.Name, Action: CallAction, Sends: sends, Effects: effects}},
	}
}

// checkCallable refuses what needs more than one request, or more than a call can say.
func (b *builder) checkCallable(o *Operation, at located) {
	if !b.spec.API.given() {
		b.fail(at, "api: true needs the top-level api block, whose identity_check names who consents")
	}
	var unfit string
	o.Request.Walk(func(rule *match.Rule) {
		switch {
		case rule.Kind == match.Unchanged:
			unfit = "an unchanged field"
		case rule.Kind == match.Received:
			unfit = "a receipt field"
		case rule.Input != nil && rule.Input.Type == match.FileType:
			unfit = "a file"
		}
	})
	if o.Request.Each != nil {
		unfit = "a request for each item of a list"
	}
	if unfit != "" {
		b.fail(at, "an API call is one request made from its inputs, and %s has %s; remove that, or api: true", o.Name, unfit)
	}
	if api := b.site.API; api != nil && slices.Contains(o.Request.BoundHeaders(), api.CredentialHeader) {
		b.fail(at, "%s lists the header %s, which api.credential replaces; remove it from headers", o.Name, api.CredentialHeader)
	}
}

func (b *builder) returns(spec returnsSpec) *filter.Fields {
	paths := spec.Paths
	switch {
	case !spec.given():
		return nil
	case spec.One.value == "all":
		return filter.Everything()
	case spec.One.given():
		paths = list[text]{spec.One}
	case len(paths) > limits.ReturnsPaths:
		b.fail(spec, "returns lists at most %d paths; end one in .* to give all that it holds", limits.ReturnsPaths)
	}
	fields := &filter.Fields{}
	for _, path := range paths {
		if err := fields.Add(path.value); err != nil && path.given() {
			b.fail(path, "%v", err)
		}
	}
	return fields
}

func (b *builder) readGrant(o *Operation, spec readGrantSpec) *ReadGrant {
	if !spec.given() {
		return nil
	}
	b.onlyIf(o.Request.Method == http.MethodGet && !o.Request.HasField("_method") && o.Approval == nil, "to a GET that needs no approval", option{"read_grant", spec})
	if spec.Uses.given() && (spec.Uses.n < 1 || spec.Uses.n > limits.ReadGrantUses) {
		b.fail(spec.Uses, "uses is from 1 to %d", limits.ReadGrantUses)
	}
	life, ok := duration(spec.For)
	if spec.For.given() && (!ok || life < time.Second || life > limits.ReadGrantLife) {
		b.fail(spec.For, "write a time from 1s to %.0fh, such as 30s or 5m", limits.ReadGrantLife.Hours())
	}
	return &ReadGrant{Uses: spec.Uses.n, For: life}
}
