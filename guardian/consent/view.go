package consent

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"halfspan/guardian"
	"halfspan/guardian/approval"
	"halfspan/guardian/protocol"
	"halfspan/guardian/trace"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string

	pageTemplate = template.Must(template.New("page").Funcs(template.FuncMap{
		"reveal": approval.Reveal,
		"words":  func(name string) string { return strings.ReplaceAll(name, "_", " ") },
		"join":   strings.Join,
		"path":   func() string { return protocol.ConsentPath },
		"style":  func() template.CSS { return template.CSS(pageCSS) }, //nolint:gosec // It is an embedded file.
	}).Parse(pageHTML))

	styleHash = sha256.Sum256([]byte(pageCSS))
	headers   = map[string]string{
		"Content-Type": "text/html; charset=utf-8",
		"Content-Security-Policy": "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(styleHash[:]) +
			"'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
		"Cache-Control":          "no-store",
		"X-Content-Type-Options": "nosniff",
		"X-Frame-Options":        "DENY",
		"Referrer-Policy":        "same-origin",
		// A script of the application's must not reach into a window that it opened here.
		"Cross-Origin-Opener-Policy":   "same-origin",
		"Cross-Origin-Resource-Policy": "same-origin",
	}
)

type view struct {
	Page, Title, Site      string
	Subject, Token, SignIn string
	News                   string
	Terms                  []terms
	Problem                *protocol.Problem
}

// terms are a delegation in the site's own words, with the csrf value of the form beneath it.
type terms struct {
	guardian.Delegation
	Described []operation
	CSRF      string
}

// An operation says which of its inputs are limited, since a bound on a name that it lacks limits nothing.
type operation struct {
	protocol.Operation
	Limited, Free []string
}

func describe(op protocol.Operation, scope protocol.Scope) operation {
	described := operation{Operation: op}
	for _, in := range op.Inputs {
		if _, bounded := scope.Bounds[in.Name]; bounded || scope.Budget != nil && scope.Budget.Sum == in.Name {
			described.Limited = append(described.Limited, in.Name)
		} else {
			described.Free = append(described.Free, in.Name)
		}
	}
	return described
}

func (p Page) terms(d guardian.Delegation, subject, about string) terms {
	t := terms{Delegation: d, CSRF: p.Site.FormToken(subject, about)}
	published := p.Site.Manifest().Operations
	// In order and once each, so that an agent cannot bury one among repeats of another.
	for _, name := range slices.Compact(slices.Sorted(slices.Values(d.Operations))) {
		op := protocol.Operation{Name: name, Description: "The site does not offer this now."}
		if i := slices.IndexFunc(published, func(o protocol.Operation) bool { return o.Name == name }); i >= 0 {
			op = published[i]
		}
		t.Described = append(t.Described, describe(op, d.Scope))
	}
	return t
}

// render writes nothing unless the whole page is ready: half of the terms must never show.
func (p Page) render(w http.ResponseWriter, r *http.Request, v view) {
	v.Site = p.Site.File.Name
	var page bytes.Buffer
	if err := pageTemplate.Execute(&page, v); err != nil {
		protocol.ProblemFor(r.Context(), p.Log, err).Write(w)
		return
	}
	for name, value := range headers {
		w.Header().Set(name, value)
	}
	if v.Problem != nil {
		trace.Of(r.Context()).Name = fmt.Sprintf("%.16s %s", r.Method, protocol.ConsentPath)
		trace.Refuse(r.Context(), w.Header(), v.Problem.Code)
		v.Problem.Mark(w.Header())
		w.WriteHeader(v.Problem.Status)
	}
	w.Write(page.Bytes())
}
