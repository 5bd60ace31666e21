package apps

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"halfspan/e2e/rig"
)

// DokuWiki is a running wiki that anyone may read, and in which its user may edit, upload and delete.
type DokuWiki struct {
	Server
	// Data is the wiki's data folder, with pages, attic and media in it.
	Data string
	t    testing.TB
}

// StartDokuWiki starts an empty wiki. It needs no origin, since it builds its links from Host.
func StartDokuWiki(t testing.TB, _ string) *DokuWiki {
	t.Helper()
	php, code := installed(t, "php", "test-apps"), inRepository(".tools/dokuwiki")
	if _, err := os.Stat(code); err != nil {
		t.Fatalf("%v. Run `make test-apps`, which installs it.", err)
	}
	folder, address := t.TempDir(), rig.FreeAddress(t)
	w := &DokuWiki{Server: Server{"http://" + address, User, Password}, Data: filepath.Join(folder, "data"), t: t}
	conf := filepath.Join(folder, "conf")
	rig.Must(t, os.CopyFS(conf, os.DirFS(filepath.Join(code, "conf"))))
	rig.Must(t, os.CopyFS(w.Data, os.DirFS(filepath.Join(code, "data"))))

	hash := run(t, exec.Command(php, "-r", `echo password_hash($argv[1], PASSWORD_BCRYPT, ["cost" => 4]);`, Password))
	for name, text := range map[string]string{
		"users.auth.php": fmt.Sprintf("%s:%s:Member:member@example.com:user\n", User, hash),
		"acl.auth.php":   "* @ALL 1\n* @user 16\n",
		"prepend.php":    `<?php define('DOKU_CONF', __DIR__ . '/');`,
		"local.php": `<?php
$conf['savedir'] = dirname(__DIR__) . '/data';
$conf['useacl'] = 1;
$conf['superuser'] = '@admin';
$conf['updatecheck'] = 0;
$conf['dnslookups'] = 0;
`,
	} {
		writeFile(t, filepath.Join(conf, name), text)
	}
	launch(t, exec.Command(php, "-S", address, "-t", code, "-d", "auto_prepend_file="+filepath.Join(conf, "prepend.php"),
		"-d", "session.save_path="+folder, "-d", "sendmail_path=true"), w.URL+"/doku.php?id=start&do=login")
	return w
}

// Page is the source of the page with that id, or empty if there is none.
func (w *DokuWiki) Page(id string) string {
	w.t.Helper()
	source, err := os.ReadFile(filepath.Join(w.Data, "pages", strings.ReplaceAll(id, ":", "/")+".txt"))
	if !errors.Is(err, fs.ErrNotExist) {
		rig.Must(w.t, err)
	}
	return string(source)
}
