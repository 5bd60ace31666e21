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

var save, note = rig.Assignment("save", nil), rig.Form("/notes", "text=a")

func says(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }
}

func newSite(t *testing.T, app http.Handler) *rig.Install {
	s := rig.NewInstall(t, rig.NotesSite, app)
	s.Env = []string{"GOGC=", "GOMEMLIMIT="}
	return s
}

func home(t *testing.T, s *rig.Install) string {
	return rig.NewBrowser(t, s.Origin).Send(rig.Get("/")).Body
}

func logs(t *testing.T, s *rig.Install, text string) {
	t.Helper()
	rig.Eventually(t, "the log has "+text, func() bool { return strings.Contains(s.Log(), text) })
}

// peak is the process's highest resident memory so far, in MiB.
func peak(t *testing.T, s *rig.Install) (mib float64) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.Process.Process.Pid))
	rig.Must(t, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(rest, &mib)
	rig.Must(t, err)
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
	s := newSite(t, says("old")).Serve()
	original, err := os.ReadFile(s.File)
	rig.Must(t, err)
	older, address := filepath.Join(t.TempDir(), "older.yaml"), rig.FreeAddress(t)
	rig.Must(t, os.WriteFile(older, original, 0o600))
	other := new(*s)
	other.File, other.Origin = older, "http://"+address
	other.Serve("--listen", address)

	s.Write("site: [")
	logs(t, s, "not reloaded")
	file, err := os.Create(s.File)
	rig.Must(t, err)
	_, err = fmt.Fprintf(file, strings.Replace(rig.NotesSite, "Notes", "Memos", 1), s.Origin, rig.NewApp(t, says("new")).URL)
	rig.Must(t, err)
	logs(t, s, "still writing")
	want(t, home(t, s), "old")
	rig.Must(t, file.Close())
	rig.Eventually(t, "the new upstream answers", func() bool {
		body := home(t, s)
		want(t, body == "old" || body == "new", true)
		return body == "new"
	})
	logs(t, other, "generation=2")
	rig.Must(t, other.Process.Process.Signal(syscall.SIGHUP))
	logs(t, other, "not this older file")

	s.End(syscall.SIGTERM)
	s.File = older
	want(t, home(t, s.Serve()), "new")
	s.End(syscall.SIGTERM)
	want(t, home(t, s.Serve("--rollback")), "old")
}

func TestSeveralSitesAndAMismatchedKeyFile(t *testing.T) {
	t.Parallel()
	s, shop := newSite(t, says("notes")), newSite(t, says(""))
	shop.Write(fmt.Sprintf(strings.Replace(rig.NotesSite, "    succeeds", "    approval: true\n    succeeds", 1), "https://shop.example", rig.NewApp(t, says("shop")).URL))
	logs(t, s.Serve(shop.File), "needs approvals")
	want(t, home(t, s), "notes")
	request, err := http.NewRequest(http.MethodGet, s.Origin, nil)
	rig.Must(t, err)
	request.Host = "shop.example"
	response, err := http.DefaultClient.Do(request)
	rig.Must(t, err)
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	want(t, string(body), "shop")

	s.End(syscall.SIGTERM)
	s.Data = t.TempDir()
	s.Fails("key file", "serve", s.File)
}

func TestTLSFromFilesSpeaksHTTP2AndReloads(t *testing.T) {
	t.Parallel()
	s, donor := newSite(t, says("")), httptest.NewTLSServer(nil)
	donor.Close()
	origin := strings.Replace(s.Origin, "http:", "https:", 1)
	s.Write(fmt.Sprintf(rig.NotesSite, origin, rig.NewApp(t, says("secure")).URL))
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	rig.Must(t, err)
	certFile, keyFile := filepath.Join(s.Data, "cert.pem"), filepath.Join(s.Data, "key.pem")
	cert := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})
	rig.Must(t, os.WriteFile(certFile, cert, 0o600))
	rig.Must(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	serve := s.Command("serve", "--tls-cert", certFile, "--tls-key", keyFile, s.File)
	serve.Stderr = t.Output()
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
	})).Serve()
	stream, err := http.Get(s.Origin + "/stream")
	rig.Must(t, err)
	defer stream.Body.Close()
	a := s.Agent("a")
	permitted, status := a.Permit(save, note), make(chan int)
	go func() {
		response, _ := a.Try(permitted)
		status <- response.Status
	}()
	<-arrived
	rig.Must(t, s.Process.Process.Signal(syscall.SIGTERM))
	logs(t, s, "stopping")
	close(release)
	want(t, <-status, http.StatusOK)
	logs(t, s, "closing the connections")
	s.End(syscall.SIGTERM)
	want(t, s.ProcessState.ExitCode(), 0)
	s.Serve()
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
	s.Database = database.URL()
	a := s.Serve().Agent("a")
	permitted, person := a.Permit(save, note), rig.NewBrowser(t, s.Origin)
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
	})).Serve()
	before := peak(t, s)
	response, err := http.Post(s.Origin+"/files", "application/octet-stream", io.LimitReader(zeros{}, 1<<30))
	rig.Must(t, err)
	defer response.Body.Close()
	n, err := io.Copy(io.Discard, response.Body)
	rig.Must(t, err)
	want(t, n, 1<<30)
	t.Logf("memory grew by %.1f MiB from %.1f", peak(t, s)-before, before)
	want(t, peak(t, s)-before < 20, true)
}

func TestSessionFloodIsBounded(t *testing.T) {
	t.Parallel()
	s := newSite(t, says("ok")).Serve()
	before := peak(t, s)
	dialer := &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 2)}}
	client := &http.Client{Transport: &http.Transport{DialContext: dialer.DialContext, MaxIdleConnsPerHost: 16}}
	var flood sync.WaitGroup
	for range 16 {
		flood.Go(func() {
			for range 100_000 / 16 {
				response, err := client.Post(s.Origin+protocol.SessionsPath, "application/json", strings.NewReader("{}"))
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
	sessions := func() int { return storetest.Value[int](t, s.Database, "SELECT count(*) FROM sessions") }
	rig.Eventually(t, "the flood has opened its share", func() bool { return sessions() >= 300 })
	a := s.Agent("a")
	want(t, a.Send(a.Permit(save, note)).Body, "ok")
	flood.Wait()
	t.Logf("%d sessions; memory grew by %.1f MiB", sessions(), peak(t, s)-before)
	want(t, strings.Count(s.Log(), "\n") < 1000, true)
	want(t, sessions() < 1000 && peak(t, s)-before < 50, true)
}
