//go:build unix

package localpg

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

// tryLock fails with EWOULDBLOCK if the folder is in use. PostgreSQL inherits the host's lock, so
// it is free only when the last of the server's processes is gone.
func tryLock(path string, kind int) (*os.File, error) {
	lock, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), kind|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// RunsIn reports whether the cluster of a data folder is running, and starts nothing.
func RunsIn(dir string) bool {
	lock, err := tryLock(filepath.Join(dir, folderName), syscall.LOCK_SH)
	if err == nil {
		defer lock.Close()
	}
	return errors.Is(err, syscall.EWOULDBLOCK)
}
