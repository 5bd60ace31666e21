package agent_test

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"halfspan/e2e/rig"
	"halfspan/supervisor"
)

// display starts a virtual screen, and returns the variable that names it.
func display(t *testing.T) string {
	if runtime.GOOS == "darwin" {
		return "DISPLAY="
	}
	screen := exec.CommandContext(t.Context(), "Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp")
	screen.Cancel = func() error { return screen.Process.Signal(syscall.SIGTERM) }
	out, err := screen.StdoutPipe()
	rig.Must(t, err)
	rig.Must(t, screen.Start())
	t.Cleanup(func() { _ = screen.Wait() })
	number, err := bufio.NewReader(out).ReadString('\n')
	rig.Must(t, err)
	return "DISPLAY=:" + strings.TrimSpace(number)
}

const portalSite = `
site: Portal
origin: http://127.0.0.1:8080
upstream: http://127.0.0.1:9000
login: {cookies: [sid]}
routes:
  home: {path: /, controls: {ring: {role: button, name: Ring}}}
operations:
  ring: {request: POST /ring, succeeds: {status: 200}}
workflows:
  ring: {steps: [{click: home.ring, sends: ring}]}
`

// A portal signs in at another origin, whose form sends itself in place of a person. It rotates
// its cookie with each write, and its page needs a label from storage.
type portal struct {
	provider string
	// arrived runs on the page after the sign-in.
	arrived string

	mu     sync.Mutex
	serial int
}

func (p *portal) login() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return fmt.Sprint("sid=canary-login-", p.serial)
}

func (p *portal) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	rotate := func() {
		p.mu.Lock()
		p.serial++
		p.mu.Unlock()
		w.Header().Set("Set-Cookie", p.login()+"; Path=/; HttpOnly")
	}
	switch {
	case r.URL.Path == "/callback":
		rotate()
		fmt.Fprint(w, `<script>localStorage.label = "Ring"; `+p.arrived+`</script>`)
	case r.Header.Get("Cookie") != p.login():
		http.Redirect(w, r, p.provider+"?back=http://"+r.Host, http.StatusFound)
	case r.URL.Path == "/ring":
		rotate()
	default:
		fmt.Fprint(w, `<!doctype html><button id=ring onclick="fetch('/ring', {method: 'POST'})"></button><script>ring.textContent = localStorage.label</script>`)
	}
}

func startPortal(t *testing.T, arrived string) (*rig.Rig, *portal) {
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			w.Header().Set("Set-Cookie", "provider=canary-provider")
			http.Redirect(w, r, r.FormValue("back")+"/callback", http.StatusSeeOther)
			return
		}
		fmt.Fprint(w, `<!doctype html><form method=post></form><script>document.forms[0].submit()</script>`)
	}))
	t.Cleanup(provider.Close)
	p := &portal{provider: strings.Replace(provider.URL, "127.0.0.1", "localhost", 1), arrived: arrived}
	return rig.Start(t, portalSite, p), p
}

func TestLoginIsKeptBoundAndCurrent(t *testing.T) {
	t.Parallel()
	site, p := startPortal(t, `fetch("/arrived")`)
	screen, logins := display(t), supervisor.Logins(t.TempDir()+"/new")
	command := func(args ...string) *exec.Cmd {
		c := halfspan(t, args...)
		c.Env = append(c.Env, screen, "HALFSPAN_LOGINS="+string(logins), "HALFSPAN_MCP_TOKEN=secret-token")
		return c
	}
	login := command("login", site.Origin)
	var out strings.Builder
	login.Stdout, login.Stderr = &out, &out
	keys, err := login.StdinPipe()
	rig.Must(t, err)
	rig.Must(t, login.Start())
	rig.Eventually(t, "the sign-in ends", func() bool { return site.App.Count("GET", "/arrived") == 1 })
	fmt.Fprintln(keys)
	if err := login.Wait(); err != nil || strings.Contains(out.String(), "canary") {
		t.Fatalf("%v: %s", err, &out)
	}
	info, err := os.Stat(logins.File(site.Origin))
	rig.Must(t, err)
	kept, _ := os.ReadFile(logins.File(site.Origin))
	if info.Mode().Perm() != 0o600 || strings.Contains(string(kept), "provider") || strings.Contains(string(kept), "halfspan") {
		t.Errorf("kept with mode %v: %s", info.Mode(), kept)
	}
	if r := rig.NewBrowser(t, site.Origin).Send(rig.Form("/ring", "").With("Cookie", p.login())); r.Refusal == "" {
		t.Error("the login is not supervised without its marker")
	}

	// A session that is left with a stale cookie must not write it back.
	server, stale := startHTTP(t, command("mcp", "--headed", "--site", site.Origin), "secret-token")
	stale.open()
	a := stale.another()
	a.open()
	a.start("ok", "ring", object{})
	a.propose("done", a.steps)
	stale.call("closed", "close_session", object{})
	a.heard += server.stop(t)
	a.neverHeard("canary", "secret-token")
	if out, err := command("run", site.Origin, "ring", "--again").CombinedOutput(); err != nil || site.App.Count("POST", "/ring") != 2 {
		t.Errorf("after the rotation: %v\n%s", err, out)
	}
}

func TestLoginEndsWhenTheWindowCloses(t *testing.T) {
	t.Parallel()
	site, _ := startPortal(t, "close()")
	logins := supervisor.Logins(t.TempDir())
	login := halfspan(t, "login", site.Origin+"/callback", "--logins", string(logins))
	// The page closes the window in place of a person, which takes this setting.
	login.Env = append(login.Env, display(t), "HALFSPAN_BROWSER="+launcher(t, true, "--blink-settings=allowScriptsToCloseWindows=true"))
	out, err := login.CombinedOutput()
	if kept, _ := os.ReadFile(logins.File(site.Origin)); err != nil || !strings.Contains(string(kept), "canary-login-1") {
		t.Errorf("%v: %s", err, out)
	}
}

func TestUnfinishedLoginSavesNothing(t *testing.T) {
	t.Parallel()
	site, _ := rig.StartBank(t)
	logins := supervisor.Logins(t.TempDir())
	v, err := supervisor.New(supervisor.Options{Sites: []string{site.Origin}, Logins: logins})
	rig.Must(t, err)
	defer func() { rig.Must(t, v.Close()) }()
	finished := make(chan struct{})
	close(finished)
	_, err = v.Login(t.Context(), "", supervisor.Visit{Finished: finished, Say: func(string) {}})
	if _, missing := os.Stat(logins.File(site.Origin)); err == nil || !strings.Contains(err.Error(), "nobody signed in") || missing == nil {
		t.Errorf("it ended with %v", err)
	}

	rig.Must(t, os.WriteFile(logins.File(site.Origin), []byte(`{"cookies": canary`), 0o600))
	if r := v.Open(t.Context(), ""); !strings.Contains(r.Next, "halfspan login") || strings.Contains(r.Text(), "canary") {
		t.Errorf("with a damaged file: %s", r.Text())
	}
}

func TestWindowWithoutADisplay(t *testing.T) {
	t.Parallel()
	origin := "http://" + rig.FreeAddress(t)
	for _, args := range [][]string{{"login", origin}, {"mcp", "--headed", "--site", origin}} {
		command := halfspan(t, args...)
		command.Env = append(command.Env, "DISPLAY=", "WAYLAND_DISPLAY=")
		if out, err := command.CombinedOutput(); runtime.GOOS == "linux" && (err == nil || !strings.Contains(string(out), "no display")) {
			t.Errorf("%s: %v: %s", args[0], err, out)
		}
	}
}
