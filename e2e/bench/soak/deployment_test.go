//go:build soak && linux

package soak_test

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"halfspan/e2e/bank"
	"halfspan/e2e/rig"
	"halfspan/guardian/approval"
	"halfspan/guardian/approval/softkey"
	"halfspan/store/storetest"
)

const serviceKey = "soak-service-key-0123456789abcdef"

// A site is the bank, and what halfspan serve needs to stand in front of it.
type site struct {
	dir, database, origin, console, upstream, metrics string

	bank *bank.Bank
}

func newSite(t testing.TB, dir, database string) *site {
	s := &site{
		dir: dir, database: database, origin: "http://" + rig.FreeAddress(t), metrics: rig.FreeAddress(t),
		console: "http://localhost" + rig.FreeAddress(t)[len("127.0.0.1"):],
		bank:    bank.New(bank.Options{ServiceKey: serviceKey, OpeningBalance: 10_000_000}),
	}
	app := httptest.NewServer(s.bank)
	t.Cleanup(app.Close)
	s.upstream = app.URL
	s.saveFile(t)
	return s
}

var (
	addresses   = regexp.MustCompile(`(?m)^origin:.*\nupstream:.*`)
	payApproval = regexp.MustCompile(`(?s)    approval:.*?(    succeeds: \{status: 201)`)
)

// saveFile writes a new revision of the bank's site file. Its API payments need no approval, and
// one address may open as many sessions as the load does.
func (s *site) saveFile(t testing.TB) {
	text := payApproval.ReplaceAllString(string(bank.SiteFileWithAPI()), "$1")
	text = addresses.ReplaceAllLiteralString(text, fmt.Sprintf("origin: %s\nupstream: %s\nconsole: %s\nlimits: {session_burst: 10000} # %s",
		s.origin, s.upstream, s.console, rand.Text()))
	rig.Must(t, os.WriteFile(s.file()+".new", []byte(text), 0o600))
	rig.Must(t, os.Rename(s.file()+".new", s.file()))
}

func (s *site) file() string { return filepath.Join(s.dir, "site.yaml") }

func (s *site) env() []string {
	return []string{"DATABASE_URL=" + s.database, bank.ServiceKeyVariable + "=" + serviceKey}
}

func (s *site) start(t testing.TB) *rig.Process {
	return rig.Serve(t, s.origin, s.env(), s.file(), "--drafts", "--data", s.dir, "--metrics-listen", s.metrics)
}

// administer runs a command of the binary, and decodes what it prints.
func (s *site) administer(t testing.TB, answer any, args ...string) {
	t.Helper()
	cmd := exec.Command(rig.Binary(t), append(args, "--data", s.dir, "--json")...)
	cmd.Env, cmd.Stderr = append(os.Environ(), s.env()...), t.Output()
	printed, err := cmd.Output()
	rig.Must(t, err)
	rig.Must(t, json.Unmarshal(printed, answer))
}

func (s *site) enrol(t testing.TB, args ...string) *softkey.Owner {
	var invitation approval.Invitation
	s.administer(t, &invitation, append([]string{"owners", "invite"}, args...)...)
	owner := softkey.New()
	rig.Must(t, owner.Enrol(t.Context(), invitation.URL))
	return owner
}

// A deployment is a running serve and a running mcp.
type deployment struct {
	*site
	serve *rig.Process
	mcp   *exec.Cmd
	trace runtimeTrace
	tools *client.Client

	owner *softkey.Owner
	// signing keeps the passkey's counter in order.
	signing sync.Mutex
	// revision is shared by whatever holds a permit, which a reload would void.
	revision sync.RWMutex
	// finished holds the memo of each transfer that was reported as made.
	finished sync.Map
}

func deploy(t *testing.T) *deployment {
	d := &deployment{site: newSite(t, t.TempDir(), storetest.URL(t))}
	d.serve = d.start(t)
	d.owner = d.enrol(t)

	secrets := filepath.Join(d.dir, "secrets.yaml")
	rig.Must(t, os.WriteFile(secrets, fmt.Appendf(nil, "%s: {user: %s, password: %s}\n", d.origin, bank.User, bank.Password), 0o600))
	d.mcp = exec.Command(rig.Binary(t), "mcp", "--site", d.origin, "--secrets", secrets)
	d.mcp.Env = append(os.Environ(), traceSetting)
	in, err := d.mcp.StdinPipe()
	rig.Must(t, err)
	out, err := d.mcp.StdoutPipe()
	rig.Must(t, err)
	log, err := d.mcp.StderrPipe()
	rig.Must(t, err)
	rig.Must(t, d.mcp.Start())
	go d.trace.follow(log)
	d.tools = client.NewClient(transport.NewIO(out, in, nil))
	t.Cleanup(func() { rig.Must(t, errors.Join(d.tools.Close(), d.mcp.Wait())) })
	rig.Must(t, d.tools.Start(t.Context()))
	_, err = d.tools.Initialize(t.Context(), mcp.InitializeRequest{Params: mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "soak", Version: "1"}}})
	rig.Must(t, err)
	return d
}
