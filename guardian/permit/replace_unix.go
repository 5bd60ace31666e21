//go:build unix

package permit

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

// replace keeps the file's owner, so that a rotation by root locks no guardian out, and returns once
// the new file is durable, since the database is about to depend on it.
func replace(from, to string) error {
	info, err := os.Stat(to)
	if err != nil {
		return err
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); ok && int(owner.Uid) != os.Geteuid() {
		if err := os.Chown(from, int(owner.Uid), int(owner.Gid)); err != nil {
			return err
		}
	}
	folder, err := os.Open(filepath.Dir(to))
	if err != nil {
		return err
	}
	return errors.Join(os.Rename(from, to), folder.Sync(), folder.Close())
}
