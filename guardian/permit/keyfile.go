package permit

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const (
	keyFileVersion = 1
	secretSize     = 32
)

type keyFile struct {
	Version int         `json:"version"`
	Lasting []byte      `json:"lasting"`
	Signing []fileKey   `json:"signing"`
	Retired []erasedKey `json:"retired,omitempty"`
}

type erasedKey struct {
	PublicKey
	Check string `json:"check"`
}

type fileKey struct {
	ID     string `json:"id"`
	Secret []byte `json:"secret"`
}

// LoadKeys reads the key file at path, and first makes it if there is none.
func LoadKeys(path string) (*Keys, error) {
	file, err := readKeyFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		// Linking fails if another process got there first, and then its keys stand.
		fresh := keyFile{Version: keyFileVersion, Lasting: secret(), Signing: []fileKey{newFileKey()}}
		if err = writeKeyFile(path, fresh, os.Link); err == nil || errors.Is(err, fs.ErrExist) {
			file, err = readKeyFile(path)
		}
	}
	if err != nil {
		return nil, err
	}
	return newKeys(path, file)
}

func newFileKey() fileKey { return fileKey{strings.ToLower(rand.Text()[:8]), secret()} }

func secret() []byte {
	b := make([]byte, secretSize)
	rand.Read(b)
	return b
}

func readKeyFile(path string) (file keyFile, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return file, err
	}
	if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		return file, fmt.Errorf("other users can read the key file: run chmod 600 %s", path)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return file, err
	}
	unusable := func(k fileKey) bool { return len(k.Secret) != secretSize || k.ID == "" || strings.Contains(k.ID, ".") }
	if json.Unmarshal(data, &file) != nil || file.Version != keyFileVersion ||
		len(file.Lasting) != secretSize || len(file.Signing) == 0 || slices.ContainsFunc(file.Signing, unusable) {
		return file, fmt.Errorf("%s is not a version %d key file: restore it from a backup", path, keyFileVersion)
	}
	return file, nil
}

// replaceKeyFile follows a link, since guardians may share the file through one.
func replaceKeyFile(path string, file keyFile) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	return writeKeyFile(path, file, replace)
}

// writeKeyFile writes beside path and then calls place, so that nobody sees half a file.
func writeKeyFile(path string, file keyFile, place func(from, to string) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".keys-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(json.NewEncoder(draft).Encode(file), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return place(draft.Name(), path)
}
