package requests_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"halfspan/e2e/rig"
	"halfspan/guardian/evidence"
	"halfspan/guardian/protocol"
	"halfspan/store/storetest"
	"halfspan/workflows/limits"
)

func outcome(t *testing.T, a *rig.Agent) (outcome protocol.Outcome) {
	t.Helper()
	rig.Eventually(t, "the dispatch has an outcome", func() bool {
		state, err := a.State(t.Context(), 0)
		rig.Must(t, err)
		if len(state.Task.Dispatches) != 1 {
			t.Fatalf("got the dispatches %v, want one", state.Task.Dispatches)
		}
		outcome = state.Task.Dispatches[0].Outcome
		return outcome != protocol.Pending
	})
	return outcome
}

func TestAReplayedPermitAnswersWithItsDispatch(t *testing.T) {
	t.Parallel()
	s := open(t, answerOK)
	a, r := s.permitted("pay", pay)
	seen := s.passes(r).Header
	equal(t, "the permit at the application", seen.Get(protocol.PermitHeader), "")
	equal(t, "the outcome", outcome(t, a), protocol.Succeeded)
	id := seen.Get(protocol.DispatchHeader)
	if body := s.refuses(r, protocol.AlreadyDispatched).Body; id == "" || !strings.Contains(body, id) {
		t.Errorf("%s does not name the dispatch %q", body, id)
	}
}

func TestARacedPermitIsSpentOnce(t *testing.T) {
	t.Parallel()
	s := open(t, answerOK)
	_, r := s.permitted("pay", pay)
	var wires []wire
	for range 64 {
		wires = append(wires, s.write(saying(r, "amount=10").With("Content-Length", "10")))
	}
	for _, w := range wires {
		w.say("0")
	}
	answers := map[protocol.Code]int{}
	for _, w := range wires {
		answers[w.whole(r.Method).Refusal]++
	}
	equal(t, "the refusals", fmt.Sprint(answers), "map[:1 already_dispatched:63]")
	equal(t, "requests received", len(s.App.Received()), 1)
}

func TestAnExpiredPermit(t *testing.T) {
	t.Parallel()
	s := open(t, answerOK)
	_, r := s.permitted("pay", pay)
	storetest.Advance(t, s.DatabaseURL, limits.NetworkPermit+time.Second)
	s.refuses(r, protocol.PermitExpired)
}

func TestARevokedPermit(t *testing.T) {
	t.Parallel()
	s := open(t, answerOK)
	for _, revoke := range []func(*rig.Agent) error{
		func(a *rig.Agent) error { return a.Close(t.Context()) },
		func(a *rig.Agent) error { return a.Start(task("ping")) },
		func(*rig.Agent) error { return s.Publish(strings.Replace(siteFile, "max: 500", "max: 400", 1)) },
		func(a *rig.Agent) error { return s.Guardian.Terminate(s.sessionOf(a), "A test.", evidence.Person{}) }, // Last, since it holds the address.
	} {
		a, r := s.permitted("pay", pay)
		rig.Must(t, revoke(a))
		s.refuses(r, "")
	}
}

// signIn gives each user a login that is named after them.
func signIn(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/login" {
		w.Header().Set("Set-Cookie", "sid=login-of-"+r.FormValue("user")+"; Path=/")
	}
}

func TestAMovedPermit(t *testing.T) {
	t.Parallel()
	s := open(t, signIn)
	a := s.agent()
	a.Send(rig.Form("/login", "user=first"))
	r := from(a, a.Permit(task("pay"), rig.Form("/shop/pay?ref=a", "amount=100&csrf=a").With("X-Tenant", "a")))
	for _, moved := range []rig.Request{
		r.With("Cookie", s.agent().Cookie()+"; sid=login-of-first"), r.With("Cookie", "sid=login-of-second"), r.With("Cookie"),
		r.With("Cookie", a.Cookie()+"; sid=login-of-second"), at(r, "/shop/pay?ref=b"), at(r, "/shop/pay"),
		r.With("X-Tenant", "b"), r.With("X-Tenant"), saying(r, "amount=101&csrf=a"), saying(r, "amount=100&csrf=b"),
	} {
		s.refuses(moved, "")
	}
	s.passes(r)

	_, r = s.permitted("ping", ping)
	s.refuses(at(r, "/ping/2"), protocol.PermitInvalid)
	s.passes(r)
}

func TestADroppedConnectionIsNeverRetried(t *testing.T) {
	t.Parallel()
	for workflow, request := range map[string]rig.Request{"pay": pay, "ping": ping, "revert": revert} {
		t.Run(workflow, func(t *testing.T) {
			t.Parallel()
			var drop atomic.Bool
			s := open(t, func(http.ResponseWriter, *http.Request) {
				if drop.Load() {
					panic(http.ErrAbortHandler)
				}
			})
			_, warming := s.permitted("order", order)
			a, r := s.permitted(workflow, request)
			// Go retries only on a connection that it has used before.
			s.passes(rig.Get("/home"))
			s.passes(warming)
			drop.Store(true)
			equal(t, "the answer", s.send(r).Refusal, protocol.UpstreamFailed)
			equal(t, "the outcome", outcome(t, a), protocol.Uncertain)
			s.refuses(r, protocol.AlreadyDispatched)
			equal(t, "requests received", s.App.Count(r.Method, r.Target), 1)
		})
	}
}

func TestAnApplicationThatIsDownWasNotSentTo(t *testing.T) {
	t.Parallel()
	s := open(t, answerOK)
	a, r := s.permitted("pay", pay)
	s.App.Close()
	s.refuses(r, protocol.UpstreamFailed)
	equal(t, "the outcome", outcome(t, a), protocol.NotSent)
}

func TestADispatchOutlivesItsClient(t *testing.T) {
	t.Parallel()
	var arrived sync.WaitGroup
	arrived.Add(2)
	left := make(chan struct{})
	s := open(t, func(w http.ResponseWriter, r *http.Request) {
		if arrived.Done(); r.Method == http.MethodGet {
			<-r.Context().Done()
			close(left)
		}
		<-left
		fmt.Fprint(w, strings.Repeat("a", 1<<20))
	})
	a, r := s.permitted("pay", pay)
	// The read, which is cancelled, shows when the proxy has seen its clients go.
	write, read := s.write(r), s.write(rig.Get("/home"))
	arrived.Wait()
	write.Close()
	read.Close()
	equal(t, "the outcome", outcome(t, a), protocol.Succeeded)
	equal(t, "requests received", s.App.Count(r.Method, r.Target), 1)
}
