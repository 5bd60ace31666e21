//go:build unix

package browser

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	cdppage "github.com/chromedp/cdproto/page"
)

func TestCrash(t *testing.T) {
	t.Parallel()
	b, err := Launch(t.Context(), Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer closeAll(b)
	for _, crash := range []func(*Tab){
		func(tab *Tab) { post(tab.page.session, cdppage.Crash, cdp.Empty{}) },
		func(*Tab) { killAll(b.process) },
	} {
		f := serve(t, nil).openIn(b, nil)
		f.must(f.Navigate(t.Context(), f.url))
		crash(f.Tab)
		<-f.Done()
		if _, err := f.Observe(t.Context(), f.scope); !errors.Is(err, ErrCrashed) {
			t.Errorf("got %v", err)
		}
	}
	if !errors.Is(b.Err(), ErrCrashed) {
		t.Errorf("Err = %v", b.Err())
	}
}

func TestNothingIsLeftBehind(t *testing.T) {
	t.Parallel()
	for _, killed := range []bool{false, true} {
		folder := t.TempDir()
		profiles := func() int {
			found, _ := filepath.Glob(filepath.Join(folder, profilePrefix+"*"))
			return len(found)
		}
		must := (&fixture{TB: t}).must
		// The browser inherits this pipe, so its end shows that the browser has gone.
		gone, held, err := os.Pipe()
		must(err)
		child := exec.CommandContext(t.Context(), os.Args[0])
		child.Env = append(os.Environ(), childVariable+"=1", "TMPDIR="+folder)
		child.ExtraFiles = []*os.File{nil, nil, nil, nil, nil, nil, nil, nil, held}
		stdin, err := child.StdinPipe()
		must(err)
		stdout, err := child.StdoutPipe()
		must(err)
		must(child.Start())
		closeAll(held)
		_, err = bufio.NewReader(stdout).ReadString('\n')
		must(err)
		if sweepProfiles(folder); profiles() != 1 {
			t.Fatal("a live profile was swept")
		}
		if killed {
			must(child.Process.Signal(syscall.SIGKILL))
		}
		closeAll(stdin)
		if err := child.Wait(); (err != nil) != killed {
			t.Fatal(err)
		}
		_, err = io.Copy(io.Discard, gone)
		must(err)
		closeAll(gone)
		if killed {
			sweepProfiles(folder)
		}
		if profiles() != 0 {
			t.Errorf("killed = %v: a profile is left", killed)
		}
	}
}
