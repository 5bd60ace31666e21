package access

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"halfspan/e2e/rig"
	"halfspan/guardian/protocol"
	"halfspan/store/storetest"
)

func TestReadsKeepToTheDelegationAndWhatIsPublic(t *testing.T) {
	onBoth(t, func(t *testing.T, s *site) {
		a := s.agentOf("ann", "list")
		ask(a, callOf("report", map[string]any{"kind": "plain"}), protocol.NeedsConsent)
		grant := ask(a, callOf("list", nil), protocol.Allow).Permit
		for _, target := range []string{"/reports/plain", "/payments", "/pay", "/unlisted"} {
			s.refused(a.signed(rig.Get(target)), protocol.PermitRequired)
		}
		s.refused(rig.Get("/unlisted").With(protocol.PermitHeader, grant), protocol.PermitRequired)
		s.refused(rig.Get("/reports/plain").With(protocol.PermitHeader, grant), protocol.PermitInvalid)
		s.got(0)
		if body := s.answered(a.signed(rig.Get("/rates")), http.StatusOK).Body; body != `{"eur":1.1,"key":""}` {
			t.Errorf("a public read gave %s", body)
		}
		s.got(1)
	})
}

func TestARacedReadGrantGivesExactlyItsUses(t *testing.T) {
	onBoth(t, func(t *testing.T, s *site) {
		a := s.agentOf("ann", "list")
		request := a.permitted(callOf("list", nil))
		var racers sync.WaitGroup
		var served atomic.Int32
		start, browser := make(chan struct{}), rig.NewBrowser(t, s.Origin)
		for range 64 {
			racers.Go(func() {
				<-start
				if response, err := browser.Try(request); response.Body == `{"items":[{"id":7}]}` {
					served.Add(1)
				} else if response.Refusal != protocol.AlreadyDispatched {
					t.Errorf("got %+v, %v", response, err)
				}
			})
		}
		close(start)
		racers.Wait()
		if served.Load() != 10 {
			t.Errorf("%d were served", served.Load())
		}
		s.got(10)

		request = a.permitted(callOf("list", nil))
		storetest.Advance(t, s.DatabaseURL, 4*time.Minute)
		s.answered(request, http.StatusOK)
		storetest.Advance(t, s.DatabaseURL, 2*time.Minute)
		s.refused(request, protocol.PermitExpired)
		s.got(11)
	})
}

func TestNoAnswerLeaksAField(t *testing.T) {
	onBoth(t, func(t *testing.T, s *site) {
		a := s.agentOf("ann", "report")
		kinds := map[string]string{
			"plain": filteredReport, "gzip": filteredReport, "streamed": filteredReport,
			"malformed": "{}", "trailing": "{}", "text": "{}", "oversize": "{}", "mislabelled": "{}", "unknown-coding": "{}", "error": "{}",
		}
		for kind, want := range kinds {
			next := ask(a, callOf("report", map[string]any{"kind": kind}), protocol.Allow)
			var interim []textproto.MIMEHeader
			ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got1xxResponse: func(_ int, header textproto.MIMEHeader) error {
				interim = append(interim, header)
				return nil
			}})
			request, err := http.NewRequestWithContext(ctx, http.MethodGet, next.Request.URL, nil)
			rig.Must(t, err)
			request.Header.Set(protocol.PermitHeader, next.Permit)
			response, err := http.DefaultTransport.RoundTrip(request)
			rig.Must(t, err)
			body, err := io.ReadAll(response.Body)
			rig.Must(t, err)
			response.Body.Close()

			withheld := want == "{}" && kind != "text" // A lone scalar is filtered, and has no listed field.
			if string(body) != want || (response.Header.Get(protocol.WithheldHeader) != "") != withheld || (response.StatusCode == http.StatusOK) != (kind != "error") {
				t.Errorf("%s: got %d %.300s with %v", kind, response.StatusCode, body, response.Header)
			}
			if headers := fmt.Sprint(interim, response.Header, response.Trailer); strings.Contains(headers, private) || strings.Contains(headers, "forged") {
				t.Errorf("%s leaks in %s", kind, headers)
			}
		}
		s.got(len(kinds))
	})
}

func TestOnlyTheApplicationSeesItsCredential(t *testing.T) {
	onBoth(t, func(t *testing.T, s *site) {
		a := s.agentOf("ann", "pay", "ping")
		for want, call := range map[string]protocol.Call{`{"id":7}`: pay("bob", 5), "{}": callOf("ping", nil)} {
			next := ask(a, call, protocol.Allow)
			response := s.answered(a.signed(s.requestIn(next)), http.StatusCreated)
			record := s.send(rig.Get(protocol.SessionPath+"?wait=5").With("Authorization", "Bearer "+next.Token))
			if seen := fmt.Sprint(next, *next.Request, response, record); response.Body != want || strings.Contains(seen, "ledger-key") {
				t.Errorf("the agent saw %s", seen)
			}
		}
		for _, got := range s.got(2) {
			if got.Header.Get("Authorization") != ledgerKey || strings.Contains(fmt.Sprint(got), a.credential) || got.Header.Get(protocol.PermitHeader) != "" {
				t.Errorf("the handler received %v", got.Header)
			}
		}
		records := storetest.Value[string](t, s.DatabaseURL, `SELECT string_agg(lines, '') FROM evidence`)
		if strings.Contains(records, "ledger-key") || strings.Contains(records, a.credential) {
			t.Error("the evidence holds a credential")
		}
	})
}

func TestOutcomesAreRecordedAndAPanicIsUncertain(t *testing.T) {
	onBoth(t, func(t *testing.T, s *site) {
		a := s.agentOf("ann", "pay")
		for _, c := range []struct {
			to      string
			status  int
			outcome protocol.Outcome
		}{{"bob", http.StatusCreated, protocol.Succeeded}, {"crash", http.StatusBadGateway, protocol.Uncertain}} {
			next := ask(a, pay(c.to, 5), protocol.Allow)
			response := s.send(s.requestIn(next))
			state, err := protocol.NewClient(s.Origin, nil).Record(next.Token).State(t.Context(), 0)
			rig.Must(t, err)
			if d := state.Task.Dispatches; response.Status != c.status || len(d) != 1 || d[0].Outcome != c.outcome || d[0].ID != response.Header.Get(protocol.DispatchHeader) {
				t.Errorf("%s: got %+v and %+v", c.to, response, d)
			}
		}
		again := pay("crash", 5)
		again.Again = true
		ask(a, again, protocol.UncertainDispatch)
		s.got(2)
	})
}
