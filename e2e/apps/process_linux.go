package apps

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"syscall"
	"testing"

	"halfspan/e2e/rig"
)

// tie makes cmd die with the test's process, even if that is killed.
func tie(cmd *exec.Cmd) {
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
}

// dropRoot runs cmd as nobody if the test runs as root, and gives nobody the folder that cmd runs in.
func dropRoot(t testing.TB, cmd *exec.Cmd) {
	t.Helper()
	if os.Geteuid() != 0 {
		return
	}
	nobody, err := user.Lookup("nobody")
	rig.Must(t, err)
	uid, err := strconv.Atoi(nobody.Uid)
	rig.Must(t, err)
	gid, err := strconv.Atoi(nobody.Gid)
	rig.Must(t, err)
	folder, err := os.OpenRoot(cmd.Dir)
	rig.Must(t, err)
	defer folder.Close()
	rig.Must(t, fs.WalkDir(folder.FS(), ".", func(path string, _ fs.DirEntry, err error) error {
		return cmp.Or(err, folder.Lchown(path, uid, gid))
	}))
	cmd.Env = append(cmd.Env, "USER="+nobody.Username)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}
}
