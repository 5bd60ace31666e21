//go:build unix

package localpg

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
)

const (
	folderName = "postgres"
	dataName   = "data"
	role       = "halfspan"
	port       = "5432" // only names the socket
	socketName = ".s.PGSQL." + port
	// socketPathMax is what a socket address holds on macOS; Linux allows four bytes more.
	socketPathMax = 103
)

// A folder is the part of a data folder that belongs to PostgreSQL.
type folder struct {
	path     string
	handle   *os.File
	runAs    *syscall.Credential // nil unless this process is root
	url      string
	shortcut string // a temporary folder that holds a shorter way to the socket
}

// ExistsIn reports whether a data folder has, or has begun, a cluster.
func ExistsIn(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, folderName))
	return err == nil
}

func openFolder(dir string) (*folder, error) {
	path, err := filepath.Abs(filepath.Join(dir, folderName))
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	handle, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &folder{path: path, handle: handle}
	if err := errors.Join(handle.Chmod(0o700), f.chooseUser(), f.chooseURL()); err != nil {
		return nil, errors.Join(err, f.close())
	}
	return f, nil
}

// chooseUser finds whom root runs PostgreSQL as, since it refuses to run as root: the folder's
// owner, or else an unprivileged account that is then given the folder.
func (f *folder) chooseUser() error {
	if os.Geteuid() != 0 {
		return nil
	}
	var stat syscall.Stat_t
	if err := syscall.Fstat(int(f.handle.Fd()), &stat); err != nil {
		return err
	}
	if stat.Uid != 0 {
		f.runAs = &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}
		return nil
	}
	for _, name := range []string{"postgres", "nobody"} {
		account, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, uidErr := strconv.ParseUint(account.Uid, 10, 32)
		gid, gidErr := strconv.ParseUint(account.Gid, 10, 32)
		if uidErr == nil && gidErr == nil {
			f.runAs = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
			return f.handOver(int(uid), int(gid))
		}
	}
	return errors.New("PostgreSQL does not run as root, and there is no account named postgres or nobody; run Halfspan as another user")
}

// handOver includes the folder's contents, which root owns after copying it from a backup.
func (f *folder) handOver(uid, gid int) error {
	root, err := os.OpenRoot(f.path)
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), ".", func(path string, _ fs.DirEntry, err error) error {
		if err == nil {
			err = root.Lchown(path, uid, gid)
		}
		if errors.Is(err, fs.ErrNotExist) { // another process is already at work here
			return nil
		}
		return err
	})
}

func (f *folder) chooseURL() error {
	base := f.path
	// A comma would read as a list of hosts.
	if len(filepath.Join(base, dataName, socketName)) > socketPathMax || strings.Contains(base, ",") {
		var err error
		if base, err = f.shorten(); err != nil {
			return err
		}
	}
	host := strings.ReplaceAll(url.QueryEscape(filepath.Join(base, dataName)), "+", "%20")
	f.url = "postgres://" + role + "@/postgres?sslmode=disable&port=" + port + "&host=" + host
	return nil
}

func (f *folder) shorten() (string, error) {
	if runtime.GOOS == "linux" {
		return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), f.handle.Fd()), nil
	}
	var err error
	if f.shortcut, err = os.MkdirTemp("/tmp", "halfspan-"); err != nil {
		return "", err
	}
	link := filepath.Join(f.shortcut, folderName)
	return link, os.Symlink(f.path, link)
}

// childPath is how PostgreSQL's programs name something in the folder. When they run as another
// user on Linux they go through the inherited lock, so no parent folder need be opened to them.
func (f *folder) childPath(name string) string {
	if f.runAs != nil && runtime.GOOS == "linux" {
		return "/proc/self/fd/3/" + name
	}
	return filepath.Join(f.path, name)
}

func (f *folder) close() error { return errors.Join(f.handle.Close(), os.RemoveAll(f.shortcut)) }
