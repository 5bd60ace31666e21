//go:build linux

package serve_test

import (
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"halfspan/e2e/rig"
	"halfspan/workflows/limits"
)

func TestUnfinishedHeadersAreCutOff(t *testing.T) {
	t.Parallel()
	s := newSite(t, says("ok")).Serve()
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.Origin, "http://"))
	rig.Must(t, err)
	defer conn.Close()
	_, err = io.WriteString(conn, "GET / HTTP/1.1\r\n")
	rig.Must(t, err)
	rig.Must(t, conn.SetReadDeadline(time.Now().Add(3*limits.ReadHeader)))
	_, err = io.ReadAll(conn)
	rig.Must(t, err)
}

func TestSecondSignalEndsTheDrainAndThePrivateDatabase(t *testing.T) {
	t.Parallel()
	arrived := make(chan struct{})
	s := newSite(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		close(arrived)
		<-r.Context().Done()
	}))
	dir, err := os.MkdirTemp("", "halfspan-private-")
	rig.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	s.Data, s.Database = dir, ""
	a := s.Serve().Agent("a")
	running := func() int {
		found, err := filepath.Glob(filepath.Join(dir, "*", "*", "postmaster.pid"))
		rig.Must(t, err)
		shallow, err := filepath.Glob(filepath.Join(dir, "*", "postmaster.pid"))
		rig.Must(t, err)
		return len(found) + len(shallow)
	}
	want(t, running(), 1)
	permitted := a.Permit(save, note)
	go func() { _, _ = a.Try(permitted) }()
	<-arrived
	rig.Must(t, s.Process.Process.Signal(syscall.SIGINT))
	logs(t, s, "stopping")
	began := time.Now()
	s.End(syscall.SIGINT)
	want(t, time.Since(began) < limits.Dispatch/2, true)
	want(t, s.ProcessState.ExitCode(), 0)
	want(t, running(), 0)
}
