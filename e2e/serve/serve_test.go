//go:build linux

package serve_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"halfspan/e2e/rig"
	"halfspan/guardian/protocol"
	"halfspan/store/localpg"
	"halfspan/store/storetest"
)

func TestMain(m *testing.M) { rig.Main(m) }

const siteFile = `site: Notes
origin: %s
upstream: %s
login: {cookies: [sid]}
routes:
  new: {path: /new, controls: {save: {role: button, name: Save}}}
operations:
  save:
    request: POST /notes
    form: {text: {opaque: 9}}
    succeeds: {status: 200}
workflows:
  save:
    start: new
    steps: [{click: new.save, sends: save}]
`

var save, note = rig.Assignment("save", nil), rig.Form("/notes", "text=a")

type site struct {
	*rig.Process
	t                            *testing.T
	origin, file, data, database string
}

func says(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }
}

func newSite(t *testing.T, app http.Handler) *site {
	s := &site{t: t, origin: "http://" + rig.FreeAddress(t), file: filepath.Join(t.TempDir(), "site.yaml"), data: t.TempDir(), database: storetest.URL(t)}
	s.write(fmt.Sprintf(siteFile, s.origin, rig.NewApp(t, app).URL))
	return s
}

func (s *site) write(text string) { rig.Must(s.t, os.WriteFile(s.file, []byte(text), 0o600)) }

func (s *site) serve(args ...string) *site {
	s.Process = rig.Serve(s.t, s.origin, []string{"DATABASE_URL=" + s.database, "GOGC=", "GOMEMLIMIT="}, append([]string{"--drafts", "--data", s.data, s.file}, args...)...)
	return s
}

func (s *site) home() string { return rig.NewBrowser(s.t, s.origin).Send(rig.Get("/")).Body }

func (s *site) logs(text string) {
	s.t.Helper()
	rig.Eventually(s.t, "the log has "+text, func() bool { return strings.Contains(s.Log(), text) })
}

func (s *site) agent() *rig.Agent {
	a := rig.NewAgent(s.t, s.origin)
	u := httptest.NewRequest(http.MethodGet, s.origin, nil).URL
	a.Jar.SetCookies(u, []*http.Cookie{{Name: "sid", Value: "a-login-of-some-length"}})
	return a
}

// peak is the process's highest resident memory so far, in MiB.
func (s *site) peak() (mib float64) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.Process.Process.Pid))
	rig.Must(s.t, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(rest, &mib)
	rig.Must(s.t, err)
	return mib / 1024
}

func want[T comparable](t *testing.T, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Fatalf("got %v, want %v", got, wanted)
	}
}

func TestReloadsOnlyWholeValidFilesAndOthersFollow(t *testing.T) {
	t.Parallel()
	s := newSite(t, says("old")).serve()
	original, err := os.ReadFile(s.file)
	rig.Must(t, err)
	older, address := filepath.Join(t.TempDir(), "older.yaml"), rig.FreeAddress(t)
	rig.Must(t, os.WriteFile(older, original, 0o600))
	other := *s
	other.file, other.origin = older, "http://"+address
	other.serve("--listen", address)

	s.write("site: [")
	s.logs("not reloaded")
	file, err := os.Create(s.file)
	rig.Must(t, err)
	_, err = fmt.Fprintf(file, strings.Replace(siteFile, "Notes", "Memos", 1), s.origin, rig.NewApp(t, says("new")).URL)
	rig.Must(t, err)
	s.logs("still writing")
	want(t, s.home(), "old")
	rig.Must(t, file.Close())
	rig.Eventually(t, "the new upstream answers", func() bool {
		body := s.home()
		want(t, body == "old" || body == "new", true)
		return body == "new"
	})
	other.logs("generation=2")
	rig.Must(t, other.Process.Process.Signal(syscall.SIGHUP))
	other.logs("not this older file")

	s.End(syscall.SIGTERM)
	s.file = older
	want(t, s.serve().home(), "new")
	s.End(syscall.SIGTERM)
	want(t, s.serve("--rollback").home(), "old")
}

func TestSeveralSitesAndAMismatchedKeyFile(t *testing.T) {
	t.Parallel()
	s, shop := newSite(t, says("notes")), newSite(t, says(""))
	shop.write(fmt.Sprintf(strings.Replace(siteFile, "    succeeds", "    approval: true\n    succeeds", 1), "https://shop.example", rig.NewApp(t, says("shop")).URL))
	s.serve(shop.file).logs("needs approvals")
	want(t, s.home(), "notes")
	request, err := http.NewRequest(http.MethodGet, s.origin, nil)
	rig.Must(t, err)
	request.Host = "shop.example"
	response, err := http.DefaultClient.Do(request)
	rig.Must(t, err)
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	want(t, string(body), "shop")

	s.End(syscall.SIGTERM)
	again := exec.CommandContext(t.Context(), rig.Binary(t), "serve", "--data", t.TempDir(), s.file)
	again.Env = append(os.Environ(), "DATABASE_URL="+s.database)
	if output, err := again.CombinedOutput(); err == nil || !strings.Contains(string(output), "key file") {
		t.Fatalf("got %v: %s", err, output)
	}
}

func TestTLSFromFilesSpeaksHTTP2AndReloads(t *testing.T) {
	t.Parallel()
	s, donor := newSite(t, says("")), httptest.NewTLSServer(nil)
	donor.Close()
	origin := strings.Replace(s.origin, "http:", "https:", 1)
	s.write(fmt.Sprintf(siteFile, origin, rig.NewApp(t, says("secure")).URL))
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	rig.Must(t, err)
	certFile, keyFile := filepath.Join(s.data, "cert.pem"), filepath.Join(s.data, "key.pem")
	cert := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})
	rig.Must(t, os.WriteFile(certFile, cert, 0o600))
	rig.Must(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	serve := exec.Command(rig.Binary(t), "serve", "--data", s.data, "--tls-cert", certFile, "--tls-key", keyFile, s.file)
	serve.Env, serve.Stderr = append(os.Environ(), "DATABASE_URL="+s.database), t.Output()
	rig.Must(t, serve.Start())
	defer func() { _, _ = serve.Process.Kill(), serve.Wait() }()

	roots := x509.NewCertPool()
	roots.AddCert(donor.Certificate())
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true, DisableKeepAlives: true}}
	for length := 1; length <= 2; length++ {
		rig.Eventually(t, "the file's chain is served", func() bool {
			response, err := client.Post(origin, "text/plain", strings.NewReader("hello"))
			if err != nil {
				return false
			}
			defer response.Body.Close()
			body, _ := io.ReadAll(response.Body)
			want(t, response.Proto+" "+string(body), "HTTP/2.0 secure")
			return len(response.TLS.PeerCertificates) == length
		})
		rig.Must(t, os.WriteFile(certFile, append(cert, cert...), 0o600))
	}
}

func TestShutdownFinishesADispatchAndCutsAStream(t *testing.T) {
	t.Parallel()
	arrived, release := make(chan struct{}), make(chan struct{})
	s := newSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			close(arrived)
			<-release
			return
		}
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})).serve()
	stream, err := http.Get(s.origin + "/stream")
	rig.Must(t, err)
	defer stream.Body.Close()
	a := s.agent()
	permitted, status := a.Permit(save, note), make(chan int)
	go func() {
		response, _ := a.Try(permitted)
		status <- response.Status
	}()
	<-arrived
	rig.Must(t, s.Process.Process.Signal(syscall.SIGTERM))
	s.logs("stopping")
	close(release)
	want(t, <-status, http.StatusOK)
	s.logs("closing the connections")
	s.End(syscall.SIGTERM)
	want(t, s.ProcessState.ExitCode(), 0)
	s.serve()
	want(t, a.Record().Dispatches[0].Outcome, protocol.Succeeded)
}

func TestDatabaseOutage(t *testing.T) {
	t.Parallel()
	dir, err := os.MkdirTemp("/tmp", "halfspan-outage-") // A short path keeps its URL across restarts.
	rig.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	database, err := localpg.Start(t.Context(), dir)
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, database.Stop()) })
	s := newSite(t, says("ok"))
	s.database = database.URL()
	a := s.serve().agent()
	permitted, person := a.Permit(save, note), rig.NewBrowser(t, s.origin)
	rig.Must(t, database.Stop())
	want(t, person.Send(note).Body, "ok")
	want(t, person.Send(note.With("Cookie", "sid=a-login-of-some-length")).Refusal != "", true)
	want(t, a.Send(permitted).Status, http.StatusServiceUnavailable)
	restarted, err := localpg.Start(t.Context(), dir)
	rig.Must(t, err)
	database = restarted
	rig.Eventually(t, "the write goes", func() bool { return a.Send(permitted).Body == "ok" })
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) { clear(p); return len(p), nil }

func TestGigabytesStream(t *testing.T) {
	t.Parallel()
	s := newSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n, _ := io.Copy(io.Discard, r.Body)
		_, _ = io.CopyN(w, zeros{}, n)
	})).serve()
	before := s.peak()
	response, err := http.Post(s.origin+"/files", "application/octet-stream", io.LimitReader(zeros{}, 1<<30))
	rig.Must(t, err)
	defer response.Body.Close()
	n, err := io.Copy(io.Discard, response.Body)
	rig.Must(t, err)
	want(t, n, 1<<30)
	t.Logf("memory grew by %.1f MiB from %.1f", s.peak()-before, before)
	want(t, s.peak()-before < 20, true)
}

func TestSessionFloodIsBounded(t *testing.T) {
	t.Parallel()
	s := newSite(t, says("ok")).serve()
	before := s.peak()
	dialer := &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 2)}}
	client := &http.Client{Transport: &http.Transport{DialContext: dialer.DialContext, MaxIdleConnsPerHost: 16}}
	var flood sync.WaitGroup
	for range 16 {
		flood.Go(func() {
			for range 100_000 / 16 {
				response, err := client.Post(s.origin+protocol.SessionsPath, "application/json", strings.NewReader("{}"))
				if err != nil {
					t.Error(err)
					return
				}
				_, _ = io.Copy(io.Discard, response.Body)
				_ = response.Body.Close()
			}
		})
	}
	defer flood.Wait()
	sessions := func() int { return storetest.Value[int](t, s.database, "SELECT count(*) FROM sessions") }
	rig.Eventually(t, "the flood has opened its share", func() bool { return sessions() >= 300 })
	a := s.agent()
	want(t, a.Send(a.Permit(save, note)).Body, "ok")
	flood.Wait()
	t.Logf("%d sessions; memory grew by %.1f MiB", sessions(), s.peak()-before)
	want(t, sessions() < 1000 && s.peak()-before < 50, true)
}
