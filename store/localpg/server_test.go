//go:build unix

package localpg

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

const hostVariable = "LOCALPG_TEST_HOST"

// TestMain doubles as a host process that a test can kill.
func TestMain(m *testing.M) {
	if dir := os.Getenv(hostVariable); dir != "" {
		s, err := Start(context.Background(), dir)
		if err != nil {
			panic(err)
		}
		fmt.Println(s.URL())
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	m.Run()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t testing.TB, dir string) *Server {
	t.Helper()
	s, err := Start(t.Context(), dir)
	must(t, err)
	t.Cleanup(func() { must(t, s.Stop()) })
	return s
}

func query(t *testing.T, url, sql string) (answer string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	defer conn.Close(t.Context())
	results, err := conn.PgConn().Exec(t.Context(), sql).ReadAll()
	must(t, err)
	for _, row := range results[0].Rows {
		answer += string(row[0])
	}
	return answer
}

func awaitEmptyFolder(t *testing.T, dir string) {
	t.Helper()
	f, err := openFolder(dir)
	must(t, err)
	must(t, poll(t.Context(), func(context.Context) (bool, error) { return f.tryLock() }))
	must(t, f.close())
}

func TestPrivateAndDurableInAnAwkwardFolder(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "a b,c&d%", strings.Repeat("long", 30))
	s := start(t, dir)
	query(t, s.URL(), "CREATE TABLE kept AS SELECT 'yes'")
	for setting, want := range map[string]string{"fsync": "on", "listen_addresses": "", "server_encoding": "UTF8"} {
		if got := query(t, s.URL(), "SHOW "+setting); got != want {
			t.Errorf("%s = %q, want %q", setting, got, want)
		}
	}
	for _, path := range []string{dir, s.folder.path, s.folder.logPath()} {
		info, err := os.Stat(path)
		must(t, err)
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
	if group, _ := syscall.Getpgid(s.postgres.cmd.Process.Pid); group == syscall.Getpgrp() {
		t.Error("Ctrl-C would reach PostgreSQL directly")
	}
	must(t, s.Halt())
	if s.answers(t.Context()) {
		t.Error("it answers while halted")
	}
	must(t, s.Restart(t.Context()))
	if got := query(t, s.URL(), "TABLE kept"); got != "yes" {
		t.Errorf("after a restart the table holds %q", got)
	}
	must(t, s.Stop())
	awaitEmptyFolder(t, dir)

	must(t, os.WriteFile(filepath.Join(dir, folderName, dataName, "PG_VERSION"), []byte("10\n"), 0o600))
	if _, err := Start(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "the data is from PostgreSQL 10") {
		t.Errorf("with data from another version: %v", err)
	}
}

func TestGuestsLeaveTheHostRunningAndOutliveIt(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "a b")
	host := start(t, dir)
	started := query(t, host.URL(), "SELECT pg_postmaster_start_time()")
	guest := start(t, dir)
	if guest.Restart(t.Context()) == nil {
		t.Error("a guest restarted the host's server")
	}
	must(t, guest.Stop())
	if now := query(t, host.URL(), "SELECT pg_postmaster_start_time()"); now != started {
		t.Error("the guest's stop restarted the server")
	}
	heir := start(t, dir)
	must(t, host.Stop())
	must(t, poll(t.Context(), func(ctx context.Context) (bool, error) { return heir.answers(ctx), nil }))
	must(t, heir.Stop())
	awaitEmptyFolder(t, dir)
}

func TestStopsWithAKilledHostAndRecoversFromACrash(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	host := exec.CommandContext(t.Context(), os.Args[0])
	host.Env, host.Stderr = append(os.Environ(), hostVariable+"="+dir), os.Stderr
	_, err := host.StdinPipe()
	must(t, err)
	out, err := host.StdoutPipe()
	must(t, err)
	must(t, host.Start())
	url, err := bufio.NewReader(out).ReadString('\n')
	must(t, err)
	query(t, strings.TrimSpace(url), "CREATE TABLE kept AS SELECT 'a'")
	must(t, host.Process.Kill())
	_ = host.Wait()
	awaitEmptyFolder(t, dir)

	s := start(t, dir)
	query(t, s.URL(), "INSERT INTO kept VALUES ('b')")
	must(t, s.postgres.cmd.Process.Kill())
	must(t, s.Stop())
	// As after a reboot, the stale lock file names a process that is alive.
	must(t, os.WriteFile(filepath.Join(dir, folderName, dataName, "postmaster.pid"), []byte(strconv.Itoa(os.Getpid())+"\n"), 0o600))
	if got := query(t, start(t, dir).URL(), "TABLE kept"); got != "ab" {
		t.Errorf("after a crash the table holds %q", got)
	}
}

func TestMissingBinariesNameTheInstallCommand(t *testing.T) {
	t.Parallel()
	if _, err := findBinaries(t.Context(), nil, ""); err == nil || !strings.Contains(err.Error(), "install postgresql") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkColdStartAndStop(b *testing.B) {
	for b.Loop() {
		must(b, start(b, b.TempDir()).Stop())
	}
}
