//go:build unix

package faults_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"halfspan/guardian/protocol"
)

const (
	tasksPerSubject = 6
	subjectBudget   = 100
)

// siteFile takes the origin, the upstream, the subject's budget and the site's.
const siteFile = `
site: Till
origin: %s
upstream: %s
limits: {session_burst: 100000}
login: {cookies: [till]}
routes:
  till: {path: /till, controls: {go: {role: button, name: Go}}}
operations:
  pay:
    request: POST /pay
    inputs: {task: {type: string}, amount: {type: decimal, scale: 0, min: "1", max: "40"}}
    form: {task: {input: task}, amount: {input: amount}}
    company_check: POST /who
    budget: {sum: amount, max: "%d", per: 24h, by: subject}
    succeeds: {status: 200}
    fails: {status: 422}
  gift:
    request: POST /gift
    inputs: {task: {type: string}, amount: {type: decimal, scale: 0, min: "1", max: "40"}}
    form: {task: {input: task}, amount: {input: amount}}
    budget: {sum: amount, max: "%d", per: 24h, by: site}
    succeeds: {status: 200}
    fails: {status: 422}
workflows:
  pay:
    steps: [{click: till.go, sends: pay}]
  pay_twice:
    steps: [{click: till.go, sends: [{operation: pay, times: 2}]}]
  gift:
    steps: [{click: till.go, sends: gift}]
`

// A fate is what the application does with a task's requests.
type fate string

const (
	accept      fate = "accept"
	decline     fate = "decline"
	dropUnread  fate = "drop before reading"
	dropApplied fate = "drop after reading"
)

// A plan is one task, as the seed decides it.
type plan struct {
	id, amount, sends   int
	workflow, operation string
	fate                fate
}

func newPlan(id int, random *rand.Rand) plan {
	p := plan{id: id, amount: 1 + random.IntN(40), sends: 1, workflow: "pay", operation: "pay", fate: accept}
	switch random.IntN(4) {
	case 0:
		p.workflow, p.operation = "gift", "gift"
	case 1:
		p.workflow, p.sends = "pay_twice", 2
	}
	switch n := random.IntN(100); {
	case n < 4:
		p.fate = dropUnread
	case n < 8:
		p.fate = dropApplied
	case n < 23:
		p.fate = decline
	}
	return p
}

func (p plan) subject() string { return fmt.Sprint("customer-", p.id/tasksPerSubject) }
func (p plan) cookie() string  { return fmt.Sprint("till=login-of-task-", p.id) }

// budget names whose money the task spends.
func (p plan) budget() string {
	if p.operation == "gift" {
		return "site"
	}
	return p.subject()
}

// A till is the application. It knows a task by its cookie, so it also counts requests that it never reads.
type till struct {
	plans []plan
	mu    sync.Mutex
	seen  []arrival
}

type arrival struct {
	plan
	dispatch string
}

func (a *till) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	cookie, err := r.Cookie("till")
	if err != nil {
		http.Error(w, "sign in", http.StatusUnauthorized)
		return
	}
	id, _ := strconv.Atoi(strings.TrimPrefix(cookie.Value, "login-of-task-"))
	p := a.plans[id]
	if r.URL.Path == "/who" {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"subject": %q, "facts": {}}`, p.subject())
		return
	}
	a.mu.Lock()
	a.seen = append(a.seen, arrival{p, r.Header.Get(protocol.DispatchHeader)})
	a.mu.Unlock()
	if p.fate != dropUnread {
		_, _ = io.Copy(io.Discard, r.Body)
	}
	switch p.fate {
	case dropUnread, dropApplied:
		panic(http.ErrAbortHandler)
	case decline:
		w.WriteHeader(http.StatusUnprocessableEntity)
	case accept:
	}
}
