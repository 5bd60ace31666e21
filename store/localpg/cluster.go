//go:build unix

package localpg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"halfspan/workflows/limits"
)

// settings override the cluster's own file, so an edit there cannot open a port or drop fsync.
var settings = []string{
	"listen_addresses=",
	"port=" + port,
	"unix_socket_directories=.", // relative to the cluster, hence never too long
	"unix_socket_permissions=0700",
	"fsync=on",
	"max_connections=300",
	"jit=off", // compiling costs more than any of Halfspan's statements
	// Statements and error details would put row values into the log.
	"log_min_error_statement=panic",
	"log_error_verbosity=terse",
	"log_checkpoints=off",
}

// tryHosting starts a server, unless the folder has one: then it returns nothing.
func (f *folder) tryHosting(ctx context.Context) (*process, error) {
	lock, err := tryLock(f.path, syscall.LOCK_EX)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer lock.Close()
	bin, err := f.prepare(ctx, lock)
	if err != nil {
		return nil, err
	}
	args := []string{"-D", f.childPath(dataName)}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	return f.start(lock, filepath.Join(bin, "postgres"), args...)
}

// prepare makes the folder ready for a server, and returns the binaries that suit it.
func (f *folder) prepare(ctx context.Context, lock *os.File) (bin string, err error) {
	data := filepath.Join(f.path, dataName)
	major, err := os.ReadFile(filepath.Join(data, "PG_VERSION"))
	if errors.Is(err, fs.ErrNotExist) {
		if bin, err = findBinaries(ctx, installations(), ""); err != nil {
			return "", err
		}
		return bin, f.create(ctx, lock, bin)
	}
	if err != nil {
		return "", err
	}
	// The folder's lock proves these stale, even if their process id has been given out again.
	for _, name := range []string{"postmaster.pid", socketName + ".lock"} {
		if err := os.RemoveAll(filepath.Join(data, name)); err != nil {
			return "", err
		}
	}
	return findBinaries(ctx, installations(), strings.TrimSpace(string(major)))
}

// create builds the cluster aside and renames it, so an interrupted start leaves no half cluster.
func (f *folder) create(ctx context.Context, lock *os.File, bin string) error {
	const draftName = dataName + ".new"
	draft := filepath.Join(f.path, draftName)
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	initdb, err := f.start(lock, filepath.Join(bin, "initdb"), "--pgdata", f.childPath(draftName), "--username", role,
		"--auth-local=trust", "--auth-host=reject", "--encoding=UTF8", "--locale=C", "--no-sync")
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return errors.Join(context.Cause(ctx), initdb.stop())
	case <-initdb.exited:
	}
	if initdb.err != nil {
		return fmt.Errorf("initdb: %w: %s", initdb.err, f.logTail())
	}
	if err := syncTree(draft); err != nil {
		return err
	}
	if err := os.Rename(draft, filepath.Join(f.path, dataName)); err != nil {
		return err
	}
	return f.handle.Sync()
}

// syncTree flushes many files at once, so they share journal commits. initdb takes them in turn.
func syncTree(root string) error {
	var group errgroup.Group
	group.SetLimit(limits.DatabaseFlushes)
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err == nil {
			group.Go(func() error { return syncFile(path) })
		}
		return err
	})
	return errors.Join(err, group.Wait())
}

func syncFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	// Plain fsync, as PostgreSQL uses: File.Sync drains the whole drive's cache on macOS.
	return syscall.Fsync(int(file.Fd()))
}
