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
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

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

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("this never happened: %s", what)
		}
	}
}

func awaitEmptyFolder(t *testing.T, dir string) {
	t.Helper()
	eventually(t, "the server ends", func() bool { return !RunsIn(dir) })
}

// postmaster is the id of the process that answers, or 0.
func postmaster(t *testing.T, s *Server) (pid int) {
	if conn, err := pgx.Connect(t.Context(), s.URL()); err == nil {
		defer conn.Close(t.Context())
		_ = conn.QueryRow(t.Context(), `SELECT split_part(pg_read_file('postmaster.pid'), E'\n', 1)::int`).Scan(&pid)
	}
	return pid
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
	for _, path := range []string{dir, filepath.Join(dir, folderName), filepath.Join(dir, logName)} {
		info, err := os.Stat(path)
		must(t, err)
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
	if group, _ := syscall.Getpgid(postmaster(t, s)); group == syscall.Getpgrp() {
		t.Error("Ctrl-C would reach PostgreSQL directly")
	}
	must(t, s.Stop())
	s = start(t, dir)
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
	must(t, guest.Stop())
	if now := query(t, host.URL(), "SELECT pg_postmaster_start_time()"); now != started {
		t.Error("the guest's stop restarted the server")
	}
	heir := start(t, dir)
	must(t, host.Stop())
	eventually(t, "the heir hosts", func() bool { return postmaster(t, heir) != 0 })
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
	crashed := postmaster(t, s)
	if crashed == 0 || !RunsIn(dir) {
		t.Fatal("the server is not seen to run")
	}
	must(t, syscall.Kill(crashed, syscall.SIGKILL))
	eventually(t, "a new server answers", func() bool { pid := postmaster(t, s); return pid != 0 && pid != crashed })
	query(t, s.URL(), "INSERT INTO kept VALUES ('c')")
	must(t, s.Stop())
	awaitEmptyFolder(t, dir)
	// As after a reboot, the stale lock file names a process that is alive.
	must(t, os.WriteFile(filepath.Join(dir, folderName, dataName, "postmaster.pid"), []byte(strconv.Itoa(os.Getpid())+"\n"), 0o600))
	if RunsIn(dir) {
		t.Error("a stale lock file passes for a server")
	}
	if got := query(t, start(t, dir).URL(), "TABLE kept"); got != "abc" {
		t.Errorf("after a crash the table holds %q", got)
	}
}

func TestMissingBinariesNameTheInstallCommand(t *testing.T) {
	defer func(usual []string) { packagedFolders = usual }(packagedFolders)
	packagedFolders = nil
	t.Setenv("PATH", "")
	_, err := Start(t.Context(), t.TempDir())
	if !regexp.MustCompile("^PostgreSQL is not installed: run `[a-z -]+ install postgresql[@0-9]*`$").MatchString(fmt.Sprint(err)) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkColdStartAndStop(b *testing.B) {
	for b.Loop() {
		must(b, start(b, b.TempDir()).Stop())
	}
}
