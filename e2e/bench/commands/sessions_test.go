//go:build bench && linux

package commands_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"

	"halfspan/e2e/rig"
	"halfspan/guardian/approval"
	"halfspan/guardian/approval/softkey"
	"halfspan/guardian/protocol"
	"halfspan/store/storetest"
)

// TestLiveSessions has a site of 500 operations, and a bound login for each session.
func TestLiveSessions(t *testing.T) {
	database := storetest.URL(t)
	t.Setenv("DATABASE_URL", database)
	origin, data := "http://"+rig.FreeAddress(t), t.TempDir()
	console := "http://" + strings.Replace(rig.FreeAddress(t), "127.0.0.1", "localhost", 1)
	file := fileOf(t, "site.yaml", siteFile(500, origin, upstream(t, shop))+"console: "+console+"\n")
	running := serve(t, origin, file, data)

	var invitation approval.Invitation
	administer(t, data, &invitation, "owners", "invite")
	owner := softkey.New()
	rig.Must(t, owner.Enrol(t.Context(), invitation.URL))
	var agent struct{ ID string }
	administer(t, data, &agent, "agents", "register", origin, "Bench")
	payer := rig.NewAgent(t, origin)
	payer.Send(rig.Get("/shop.php?do=show7&user=payer"))
	payer.Send(payer.Permit(rig.Assignment("job7", map[string]any{"amount": "25"}), rig.Form("/shop.php", "do=pay7&amount=25")))
	payer.Record()
	session := "/sessions/" + payer.Opened.Session

	opened := 1
	for _, sessions := range []int{1_000, 100_000} {
		label := func(name string) string { return fmt.Sprintf("%d sessions: %s", sessions, name) }
		signIn(t, origin, opened, sessions)
		opened = sessions
		if bound := storetest.Value[int](t, database, `SELECT count(*) FROM bindings`); bound != sessions {
			t.Fatalf("%d logins are bound to %d sessions", bound, sessions)
		}
		fmt.Println(label("memory after opening them"), resident(t, running))
		command(t, label("audit export"), `"session":"`+payer.Opened.Session+`","seq":1,"at"`, "audit", "export", "--data", data)
		command(t, label("audit export --session"), `"kind":"outcome"`, "audit", "export", "--data", data, "--session", payer.Opened.Session)
		for _, page := range [][2]string{
			{"/", "Nothing is waiting"},
			{"/people", "Passkey"},
			{"/agents", agent.ID},
			{"/dispatches", "Uncertain dispatches"},
			{"/sites", "Shop"},
			{"/sites/budgets", "No budget is in use"},
			{"/sites/workflows", "job499"},
			{"/sites/rehearsal", "Would have been refused"},
			{"/sessions", "Older sessions"},
			{"/sessions?status=live", "Older sessions"},
			{"/sessions?status=expired", "No session matches"},
			{"/sessions?q=127.0.0.1", "Older sessions"},
			{"/sessions?q=nobody", "No session matches"},
			{session, "job7"},
			{session + "/records", "Dispatched pay7"},
			{session + "/tasks/" + payer.Task.ID, "Dispatched pay7"},
		} {
			name := strings.NewReplacer(payer.Opened.Session, "ID", payer.Task.ID, "ID").Replace(page[0])
			measure(label(name), 3**rounds, func() (time.Duration, string) {
				began := time.Now()
				shown, err := owner.Read(t.Context(), console+page[0])
				took := time.Since(began)
				if err != nil || !strings.Contains(shown.Text, page[1]) {
					t.Fatalf("%s (%v) does not show %q:\n%.2000s", name, err, page[1], shown.Text)
				}
				return took, ""
			})
		}
		measure(label("starting serve"), *rounds, func() (time.Duration, string) {
			running.End(syscall.SIGTERM)
			began := time.Now()
			running = serve(t, origin, file, data)
			return time.Since(began), resident(t, running)
		})
	}
}

// signIn opens a session for each user from first up to end, in which the shop sets a login cookie.
func signIn(t *testing.T, origin string, first, end int) {
	const workers = 128
	transport := &http.Transport{MaxIdleConnsPerHost: workers}
	defer transport.CloseIdleConnections()
	client := protocol.NewClient(origin, transport)
	group, ctx := errgroup.WithContext(t.Context())
	group.SetLimit(workers)
	for user := first; user < end; user++ {
		group.Go(func() error {
			session, err := client.Open(ctx)
			if err != nil {
				return err
			}
			request, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprint(origin, "/shop.php?do=show0&user=", user), nil)
			if err != nil {
				return err
			}
			request.AddCookie(session.Marker)
			response, err := transport.RoundTrip(request)
			if err != nil {
				return err
			}
			_, err = io.Copy(io.Discard, response.Body)
			return errors.Join(err, response.Body.Close())
		})
	}
	rig.Must(t, group.Wait())
}

func resident(t *testing.T, running *rig.Process) string {
	process, err := procfs.NewProc(running.Process.Pid)
	rig.Must(t, err)
	stat, err := process.Stat()
	rig.Must(t, err)
	return fmt.Sprint(stat.ResidentMemory()>>20, " MiB")
}
