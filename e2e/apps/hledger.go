package apps

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"halfspan/e2e/rig"
)

// OpeningJournal is what the books hold at the start.
const OpeningJournal = `2026-03-01 Opening balance
    assets:checking  $2500.00
    equity:opening

2026-03-04 Paper
    expenses:office  $12.50
    assets:checking
`

// Hledger is a running hledger-web. It has no accounts to sign in to.
type Hledger struct {
	Server
	t       testing.TB
	journal string
}

// StartHledger starts hledger-web for browsers that see it at origin. An empty origin means its own.
func StartHledger(t testing.TB, origin string) *Hledger {
	t.Helper()
	address := rig.FreeAddress(t)
	h := &Hledger{Server: Server{URL: "http://" + address}, t: t, journal: filepath.Join(t.TempDir(), "books.journal")}
	if origin == "" {
		origin = h.URL
	}
	writeFile(t, h.journal, OpeningJournal)
	host, port, err := net.SplitHostPort(address)
	rig.Must(t, err)
	cmd := exec.Command(installed(t, "hledger-web", "test"), "--serve", "--file", h.journal, "--host", host, "--port", port, "--base-url", origin)
	cmd.Dir, cmd.Env = filepath.Dir(h.journal), append(os.Environ(), "LC_ALL=C.UTF-8")
	launch(t, cmd, h.URL+"/journal")
	return h
}

// Journal is the text of the books.
func (h *Hledger) Journal() string { return readFile(h.t, h.journal) }
