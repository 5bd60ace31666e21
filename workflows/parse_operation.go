package workflows

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"halfspan/workflows/limits"
	"halfspan/workflows/match"
	"halfspan/workflows/page"
)

func (b *builder) operation(name text, spec *operationSpec, guarded bool) {
	o := &Operation{
		Name: b.name(name), Description: spec.Description.value, Guarded: guarded, Inputs: b.inputs(spec.Inputs),
		Request: &match.Pattern{Name: name.value}, Facts: textMap(spec.Facts), PermitEveryone: spec.Permit.given(),
	}
	if b.site.Operations[o.Name] != nil {
		b.fail(name, "%s is both an operation and an unguarded write; rename one", o.Name)
	}
	b.site.Operations[o.Name], b.digests["operation "+o.Name] = o, digest(spec)

	request := b.request(name, o, spec)
	for _, t := range spec.Effects {
		o.Effects = append(o.Effects, b.name(t))
	}
	for _, e := range spec.Facts {
		b.identifier(e.Key)
	}
	o.CompanyCheck, o.Reconcile = b.companyCall(spec.CompanyCheck), b.companyCall(spec.Reconcile)
	b.approval(o, spec.Approval)
	b.call(o, spec)
	for _, rule := range spec.Rules {
		b.rule(o, rule)
	}
	for _, budget := range spec.Budget {
		b.budget(o, budget)
	}
	b.everyone(o, spec, request)
	b.baseline(o, spec.Baseline, request.unchanged)
	o.succeeds, o.fails = b.outcomes(spec.Succeeds), b.outcomes(spec.Fails)

	if b.atPath[o.Request.Path.String()] == nil {
		b.atPath[o.Request.Path.String()] = match.Neighbours{}
	}
	b.atPath[o.Request.Path.String()].Add(o.Request)
	for _, path := range append(b.templates(spec.Aliases), o.Request.Path) {
		b.site.operations.Add(path, o)
		if o.Guarded && o.Request.MarkedRead() {
			b.site.operations.AddFallback(path, o)
			b.site.markedReads.Add(path, &markedRead{o, path})
		}
		if o.forEveryone() {
			b.site.forEveryone.Add(path, o)
		}
	}
}

func (b *builder) companyCall(t text) *CompanyCheck {
	if !t.given() {
		return nil
	}
	method, path := b.requestLine(t, false)
	if len(path.Params()) > 0 {
		b.fail(t, "this call's path has no parameters; what it asks goes in its body")
	}
	return &CompanyCheck{method, path.String()}
}

func (b *builder) request(name text, o *Operation, spec *operationSpec) *requestBuilder {
	known := len(b.problems)
	request := &requestBuilder{builder: b, pattern: o.Request, inputs: o.Inputs, each: spec.Each, inTask: o.Guarded}
	request.head(spec.requestSpec, !o.Guarded)
	request.body(&spec.unguardedSpec)
	o.Request.Seal()
	b.onlyIf(o.Request.Each != nil, "where a field uses ${item}, and must name a list input", option{"each", spec.Each})
	if len(b.problems) > known || request.unread || !spec.given() || b.faulty[spec.position] {
		return request
	}
	for _, e := range spec.Inputs {
		if !slices.Contains(request.carried, e.Key.value) && !slices.Contains(request.composed, e.Key.value) {
			b.fail(e.Key, "no field of %s holds the input %s, so nothing would enforce it; bind a field to it, or move it to the workflow's inputs", o.Name, e.Key.value)
		}
	}
	form := spec.unguardedSpec
	form.Description, form.Succeeds, form.Fails = text{}, nil, nil
	if other, same := b.forms[digest(&form)]; same {
		b.fail(name, "%s and %s are the same request; tell them apart by a const field, or keep one", other, o.Name)
	}
	b.forms[digest(&form)] = o.Name
	return request
}

func (b *builder) rule(o *Operation, spec ruleSpec) {
	if !spec.Require.given() {
		return
	}
	rule := &Rule{Require: spec.Require.value, Everyone: spec.Everyone.on}
	rule.Else = cmp.Or(spec.Else.value, fmt.Sprintf("The rule %s does not hold.", strings.TrimSpace(rule.Require)))
	facts, usesSubject, err := rule.compile(o.Inputs)
	switch {
	case err != nil:
		b.fail(spec.Require, "the rule is not valid: %v", err)
		return
	case rule.Everyone && !rule.inputsOnly:
		b.fail(spec.Require, "a rule for everyone may use inputs only")
	case rule.Everyone && len(rule.inputs) == 0:
		b.fail(spec.Require, "a rule for everyone needs an input; to close the operation, use permit: everyone")
	case usesSubject && !b.hasSubject(o):
		b.fail(spec.Require, "nothing names the subject; add a company_check or login.user")
	}
	for _, name := range facts {
		b.fact(o, text{spec.Require.position, name})
	}
	o.Rules = append(o.Rules, rule)
}

func (b *builder) hasSubject(o *Operation) bool {
	return o.Call != nil || o.CompanyCheck != nil || b.spec.Login.User.given()
}

func (b *builder) fact(o *Operation, name text) {
	if _, static := o.Facts[name.value]; !static && o.CompanyCheck == nil {
		b.fail(name, "nothing gives the fact %s; add a company_check, or list it under facts", name.value)
	}
}

func (b *builder) budget(o *Operation, spec budgetSpec) {
	budget := Budget{Sum: spec.Sum.value, By: BudgetScope(spec.By.value), Per: b.period(spec.Per)}
	most := spec.Max
	switch b.one(spec, "a budget", option{"sum", spec.Sum}, option{"count", spec.Count}) {
	case "sum":
		if in := b.input(spec.Sum, o.Inputs); in != nil && !b.untyped[in] && (!cmp.Or(in.Items, in).Numeric() || in == o.Request.Each) {
			b.fail(spec.Sum, "only a number, or a list of numbers in one request, can be summed")
		}
	case "count":
		if !spec.Count.isTrue() {
			b.onlyIf(false, "with sum, or with count: true", option{"max", spec.Max})
			most = spec.Count.text
		}
	}
	if !most.given() {
		b.fail(spec, "a budget needs a max")
	} else if budget.Max = b.number(most); !budget.Max.IsPositive() {
		b.fail(most, "a budget is more than 0")
	}
	if budget.By == BySubject && !b.hasSubject(o) {
		b.fail(spec.By, "nothing names the subject; add a company_check or login.user, or count by login or site")
	}
	if budget.By == ByLogin && o.Call != nil {
		b.fail(spec.By, "an API agent has no login; count by subject or site")
	} else if budget.By == ByLogin && len(b.spec.Login.Cookies) == 0 && !b.spec.Login.Header.given() {
		b.fail(spec.By, "the site names no login; add login.cookies or login.header, or count by site")
	}
	if budget.Name = fmt.Sprintf("%s:%s:%s:%s", o.Name, budget.Sum, budget.Per, budget.By); spec.Name.given() {
		budget.Name = b.name(spec.Name)
	}
	other, shared := b.budgets[budget.Name]
	if slices.ContainsFunc(o.Budgets, func(own Budget) bool { return own.Name == budget.Name }) {
		b.fail(spec, "%s has this budget twice; keep one", o.Name)
	} else if shared && (!other.Max.Equal(budget.Max) || other.Per != budget.Per || other.By != budget.By || (other.Sum == "") != (budget.Sum == "")) {
		b.fail(spec.Name, "the shared budget %s must have the same kind, max, per and by everywhere", budget.Name)
	}
	b.budgets[budget.Name], o.Budgets = budget, append(o.Budgets, budget)
}

func (b *builder) period(t text) time.Duration {
	period, ok := duration(t)
	if t.given() && (!ok || period < time.Second || period > limits.BudgetDays*day) {
		b.fail(t, "write a period from 1s to %dd, such as 30m, 24h or 7d", limits.BudgetDays)
	}
	return period
}

func (b *builder) approval(o *Operation, spec approvalSpec) {
	if !spec.given() || (spec.Required.given() && !spec.Required.on) {
		return
	}
	o.Approval = &Approval{facts: o.Facts}
	for _, e := range spec.Terms {
		parsed := b.text(e.Value, o.Inputs, match.InputScope, match.FactScope)
		for _, ref := range parsed.Refs() {
			if ref.Scope == match.FactScope {
				b.fact(o, text{e.Value.position, ref.Name})
			} else if in := o.Inputs.Get(ref.Name); in != nil && in.Sensitive {
				b.fail(e.Value, "the input %s is sensitive, and terms are kept as evidence", in.Name)
			}
		}
		o.Approval.terms = append(o.Approval.terms, term{e.Key.value, parsed})
	}
	for _, in := range o.Inputs {
		if len(spec.Terms) == 0 && !in.Sensitive && in.Name != "" {
			label := strings.ToUpper(in.Name[:1]) + strings.ReplaceAll(in.Name[1:], "_", " ")
			o.Approval.terms = append(o.Approval.terms, term{label, match.TextOf(match.Ref{Scope: match.InputScope, Name: in.Name})})
		}
	}
}

func (b *builder) everyone(o *Operation, spec *operationSpec, request *requestBuilder) {
	add := func(name text) *match.Input {
		if slices.Contains(request.composed, name.value) {
			b.fail(name, "%s shares a template with another reference, so it cannot be read from a person's request", name.value)
		}
		if in := b.input(name, o.Inputs); in != nil && o.everyone.Get(in.Name) == nil {
			o.everyone = append(o.everyone, unbounded(in))
		}
		return o.everyone.Get(name.value)
	}
	for _, e := range spec.Everyone {
		if in := add(e.Key); in != nil {
			if in.Type == match.String && e.Value.Enum != nil {
				in.Type = match.Enum
			}
			b.bounds(in, e.Value)
		}
	}
	for _, rule := range o.Rules {
		for _, name := range rule.inputs {
			if rule.Everyone {
				add(text{listAt(spec.Rules), name})
			}
		}
	}
}

func (b *builder) baseline(o *Operation, spec baselineSpec, unchanged position) {
	b.onlyIf(unchanged.given(), "where a field is unchanged", option{"baseline", spec})
	b.onlyIf(spec.given(), "to an operation with a baseline, the GET that serves the field's value", option{"unchanged", unchanged})
	if !spec.given() {
		return
	}
	read := &requestBuilder{builder: b, pattern: &match.Pattern{Name: o.Name}, inputs: o.Inputs}
	read.head(spec.requestSpec, false)
	read.pattern.Seal()
	if read.pattern.Method != http.MethodGet || len(read.composed) > 0 || read.unchanged.given() || read.pattern.Each != nil {
		b.fail(spec.Request, "a baseline is a GET, each of whose fields is fixed, opaque or one input")
	}
	slices.Sort(read.carried)
	o.Baseline = &Baseline{Request: read.pattern, operation: o, inputs: slices.Compact(read.carried), form: spec.Within.value}
	b.site.baselines.Add(read.pattern.Path, o)
	b.site.addPage(read.pattern.Path, read.pattern.RouteQuery())
}

func (b *builder) outcomes(specs list[outcomeSpec]) []outcomeRule {
	var rules []outcomeRule
	for _, spec := range specs {
		rule := outcomeRule{contains: values(spec.Contains), json: b.expectations(spec.JSON), headers: b.expectations(spec.Header)}
		for _, status := range spec.Status {
			if rule.statuses = append(rule.statuses, status.n); status.n < 200 || status.n > 599 {
				b.fail(status, "a status is from 200 to 599")
			}
		}
		if spec.Location.given() {
			rule.location = b.location(spec.Location)
		}
		if slices.Contains(rule.contains, "") || (len(rule.statuses)+len(rule.contains)+len(rule.json)+len(rule.headers) == 0 && rule.location == nil) {
			b.fail(cmp.Or(spec.position, listAt(specs)), "this would match any response; give a status, location, contains, json or header")
		}
		rules = append(rules, rule)
	}
	return rules
}

func (b *builder) location(t text) *page.Route {
	path, rawQuery, _ := strings.Cut(t.value, "?")
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		b.fail(t, "the location's query is not valid: %v", err)
	}
	route := &page.Route{Path: b.template(t, path), Query: map[string]string{}}
	for name := range query {
		route.Query[name] = query.Get(name)
	}
	return route
}

var quotedCapture = regexp.MustCompile(`\\\{([A-Za-z_]\w*)\\\}`)

func (b *builder) expectations(specs table[text]) map[string]expectation {
	expectations := map[string]expectation{}
	for _, e := range specs {
		pattern, err := match.WholePattern(quotedCapture.ReplaceAllString(regexp.QuoteMeta(e.Value.value), `(?P<$1>.+)`))
		if err != nil {
			b.fail(e.Value, "%v", err)
		}
		expectations[e.Key.value] = expectation{pattern}
	}
	return expectations
}
