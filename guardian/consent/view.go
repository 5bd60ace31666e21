package consent

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"halfspan/guardian"
	"halfspan/guardian/pages"
	"halfspan/guardian/protocol"
	"halfspan/workflows"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string

	pageTemplate = template.Must(pages.New("page").Funcs(template.FuncMap{
		"path":  func() string { return protocol.ConsentPath },
		"style": func() template.CSS { return template.CSS(pageCSS) }, //nolint:gosec // It is an embedded file.
	}).Parse(pageHTML))

	styleHash = sha256.Sum256([]byte(pageCSS))
	ownStyle  = "style-src 'sha256-" + base64.StdEncoding.EncodeToString(styleHash[:]) + "'"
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

// An operation has the limits that really hold for it: a bound on a name that it lacks limits nothing.
type operation struct {
	Name, Description string
	Effects           []string
	Inputs            []input
	// Budget is the delegation's, and SiteBudgets are those that the site keeps for each user.
	Budget           *protocol.Allowance
	SiteBudgets      []workflows.Budget
	Writes, Approval bool
}

type input struct {
	Name string
	protocol.Bound
	SiteBounds string
}

func describe(op *workflows.Operation, scope protocol.Scope) operation {
	described := operation{
		Name: op.Name, Description: op.Description, Effects: op.Effects, Writes: op.Request.Method != http.MethodGet, Approval: op.Approval != nil,
		SiteBudgets: slices.DeleteFunc(slices.Clone(op.Budgets), func(b workflows.Budget) bool { return b.By == workflows.BySite }),
	}
	for _, in := range op.Inputs {
		allowed := cmp.Or(strings.Join(in.Choices, ", "), in.Bounds())
		described.Inputs = append(described.Inputs, input{in.Name, scope.Bounds[in.Name], allowed})
		if scope.Budget != nil && scope.Budget.Sum == in.Name {
			described.Budget = scope.Budget
		}
	}
	return described
}

func (p Page) terms(d guardian.Delegation, subject, about string) terms {
	t := terms{Delegation: d, CSRF: p.Site.FormToken(subject, about)}
	// In order and once each, so that an agent cannot bury one among repeats of another.
	for _, name := range slices.Compact(slices.Sorted(slices.Values(d.Operations))) {
		described := operation{Name: name, Description: "The site does not offer this now."}
		if op := p.Site.File.Operations[name]; op != nil && op.Call != nil {
			described = describe(op, d.Scope)
		}
		t.Described = append(t.Described, described)
	}
	return t
}

func (p Page) render(w http.ResponseWriter, r *http.Request, v view) {
	pages.Protect(w.Header(), ownStyle)
	w.Header().Set("Referrer-Policy", "same-origin") // Under no-referrer, a form's POST would not name its origin.
	status := http.StatusOK
	if v.Site = p.Site.File.Name; v.Problem != nil {
		status = v.Problem.Status
		pages.NoteRefusal(w, r, protocol.ConsentPath, v.Problem)
	}
	if err := pages.Write(w, status, pageTemplate, v); err != nil {
		protocol.ProblemFor(r.Context(), p.Log, err).Write(w)
	}
}
