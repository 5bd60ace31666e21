package demo_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"halfspan/e2e/rig"
	"halfspan/guardian/approval/softkey"
	"halfspan/supervisor"
)

// A home is a user's folder, with a "browser" that notes each link and chatters on stdout.
type home struct {
	t           *testing.T
	dir, binary string
	env         []string
	user        *syscall.Credential
}

func newHome(t *testing.T) *home {
	t.Helper()
	dir, env := scratch(t)
	opener := filepath.Join(dir, "a browser")
	rig.Must(t, os.WriteFile(opener, []byte("#!/bin/sh\necho Opening; echo \"$1\" >>\"$HOME/opened\"\n"), 0o755))
	return &home{t: t, dir: dir, binary: rig.Binary(t), env: append(env, "HOME="+dir, "XDG_CONFIG_HOME=", "BROWSER="+opener)}
}

func (h *home) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Env, cmd.Dir, cmd.SysProcAttr = h.env, h.dir, &syscall.SysProcAttr{Setpgid: true, Credential: h.user}
	return cmd
}

func (h *home) start() *agent { return launch(h.t, h.command(h.binary, "mcp", "--demo")) }

func (h *home) opened() []string {
	links, _ := os.ReadFile(filepath.Join(h.dir, "opened")) // There is none until a link is opened.
	return strings.Fields(string(links))
}

func TestOneLineGivesABankAPasskeyAndATransfer(t *testing.T) {
	t.Parallel()
	h, owner := newHome(t), softkey.New()
	first := h.start().initialize(fields{})
	second := h.start().initialize(fields{})
	if len(h.opened()) > 0 {
		t.Error("a browser was opened before the user asked for anything")
	}
	first.call("open_site", fields{}, supervisor.OK)
	rig.Eventually(t, "the invitation is opened", func() bool { return len(h.opened()) == 1 })
	rig.Must(t, owner.Enrol(t.Context(), h.opened()[0]))

	// The one that started the bank leaves in the middle of the other's task.
	session := second.call("open_site", fields{}, supervisor.OK).Session
	task := second.call("start_task", transferOf(session, "25.00"), supervisor.OK)
	first.leave()
	rig.Must(t, owner.Approve(t.Context(), task.Approval.URL))
	second.finish(session)
	if page := second.call("read_page", fields{"session": session, "route": "accounts"}, supervisor.OK); !strings.Contains(strings.ReplaceAll(page.Untrusted.Text, ",", ""), "4975.00") {
		t.Errorf("the bank shows %s", page.Untrusted.Text)
	}
	marks := marksOf(t, h.dir)
	second.leave()
	rig.Eventually(t, "no process is left", func() bool { return !running(t, marks) })

	// After a restart, two start at once, and the passkey still approves.
	killed, third := h.start(), h.start()
	killed.initialize(fields{})
	session = third.initialize(fields{}).call("open_site", fields{}, supervisor.OK).Session
	rig.Must(t, syscall.Kill(-killed.cmd.Process.Pid, syscall.SIGKILL))
	_ = killed.cmd.Wait()
	task = third.call("start_task", transferOf(session, "26.00"), supervisor.OK)
	rig.Must(t, owner.SignIn(t.Context(), task.Approval.URL))
	rig.Must(t, owner.Approve(t.Context(), task.Approval.URL))
	third.finish(session)
	marks = marksOf(t, h.dir)
	rig.Must(t, third.cmd.Process.Kill())
	_ = third.cmd.Wait()
	rig.Eventually(t, "no process is left after a kill", func() bool { return !running(t, marks) })

	token := filepath.Base(h.opened()[0])
	for _, c := range []*agent{first, second, third} {
		if told := c.heard.String() + c.log.String(); strings.Contains(told, token) || (c != first && strings.Contains(told, "yet to create")) {
			t.Errorf("the client was told %s", told)
		}
	}
	if len(h.opened()) != 1 {
		t.Errorf("opened %v", h.opened())
	}
}

// Under root, this test's user is an ordinary one.
func TestWithNoBrowserThePersonStillEnrols(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	for _, opener := range []string{"xdg-open", "open"} {
		rig.Must(t, os.WriteFile(filepath.Join(h.dir, opener), []byte("#!/bin/sh\nexit 3\n"), 0o755))
	}
	h.env = append(h.env, "BROWSER=", "DATABASE_URL=", "PATH="+h.dir+":"+os.Getenv("PATH"))
	if os.Geteuid() == 0 {
		const nobody = 65534
		h.user, h.binary = &syscall.Credential{Uid: nobody, Gid: nobody}, filepath.Join(h.dir, "halfspan")
		rig.Must(t, exec.Command("cp", rig.Binary(t), h.binary).Run())
		rig.Must(t, filepath.WalkDir(h.dir, func(path string, _ fs.DirEntry, _ error) error { return os.Chown(path, nobody, nobody) }))
	}
	c, owner := h.start().initialize(fields{}), softkey.New()
	session := c.call("open_site", fields{}, supervisor.OK).Session
	task := c.call("start_task", transferOf(session, "25.00"), supervisor.OK)
	command := regexp.MustCompile("`(.+)`").FindStringSubmatch(task.Detail)
	if command == nil {
		t.Fatalf("no command is named in %q", task.Detail)
	}
	link, err := h.command("sh", "-c", command[1]).Output()
	rig.Must(t, err)
	rig.Must(t, owner.Enrol(t.Context(), strings.TrimSpace(string(link))))
	rig.Must(t, owner.Approve(t.Context(), task.Approval.URL))
	c.finish(session)
	c.leave()
	if strings.Contains(c.heard.String(), "/invite/") || !strings.Contains(c.log.String(), "/invite/") {
		t.Errorf("the invitation belongs on stderr alone.\nstdout: %s\nstderr: %s", &c.heard, &c.log)
	}
}

func TestWhatIsMissingIsNamedWithItsCommand(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	// No machine has this version, and packaged ones are found whatever PATH is.
	data := filepath.Join(h.dir, "data")
	rig.Must(t, os.MkdirAll(filepath.Join(data, "postgres", "data"), 0o700))
	rig.Must(t, os.WriteFile(filepath.Join(data, "postgres", "data", "PG_VERSION"), []byte("7\n"), 0o600))
	h.env = append(h.env, "HALFSPAN_BROWSER="+filepath.Join(h.dir, "no-chromium"))
	c := launch(t, h.command(h.binary, "mcp", "--demo", "--data", data)).initialize(fields{})
	if r := c.call("open_site", fields{}, supervisor.Refused); !strings.Contains(r.Detail, " install postgresql") {
		t.Errorf("without PostgreSQL: %s", r.Text())
	}
	rig.Must(t, os.RemoveAll(filepath.Join(data, "postgres")))
	if r := c.call("open_site", fields{}, supervisor.Refused); !strings.Contains(r.Text(), "Install Chromium") {
		t.Errorf("with PostgreSQL and without Chromium: %s", r.Text())
	}
}
