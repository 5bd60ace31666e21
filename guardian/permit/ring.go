package permit

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// A KeyStatus is where a key stands in its life.
type KeyStatus string

// The statuses, in order. All but a retired key verify.
const (
	Staged    KeyStatus = "staged"
	Signing   KeyStatus = "signing"
	Verifying KeyStatus = "verifying"
	Retired   KeyStatus = "retired"
)

// A Key is what anyone may know of one.
type Key struct {
	PublicKey
	Status KeyStatus `json:"status"`
}

// A ring is the key file's keys, under the database's word on their use. It never changes.
type ring struct {
	file    keyFile
	signing string
	retired []string

	checks map[string]string
	list   []Key
	signer signingKey
	// trusted is oldest first.
	trusted []signingKey
}

func checkValue(secret []byte) string { return encoding.EncodeToString(mac(secret, "check")) }

func (f fileKey) derive() signingKey {
	return signingKey{f.ID, newMACKey(mac(f.Secret, "mac")), ed25519.NewKeyFromSeed(mac(f.Secret, "ed25519"))}
}

func (key signingKey) public() PublicKey {
	return PublicKey{key.id, ed25519.PublicKey(key.private[ed25519.SeedSize:])}
}

// newRing signs with the oldest key in use if signing names none of them, since all guardians hold that.
func newRing(file keyFile, signing string, retired []string) *ring {
	r := &ring{file: file, signing: signing, retired: retired, checks: map[string]string{lastingID: checkValue(file.Lasting)}}
	for _, erased := range file.Retired {
		r.checks[erased.ID], r.list = erased.Check, append(r.list, Key{erased.PublicKey, Retired})
	}
	for _, stored := range file.Signing {
		r.checks[stored.ID] = checkValue(stored.Secret)
		if r.signer = stored.derive(); slices.Contains(retired, stored.ID) {
			r.list = append(r.list, Key{r.signer.public(), Retired})
		} else {
			r.trusted = append(r.trusted, r.signer)
		}
	}
	signer := max(0, slices.IndexFunc(r.trusted, func(key signingKey) bool { return key.id == signing }))
	for i, key := range r.trusted {
		status := Staged
		if i < signer {
			status = Verifying
		} else if i == signer {
			status, r.signer = Signing, key
		}
		r.list = append(r.list, Key{key.public(), status})
	}
	return r
}

// List returns the retired keys and then the others, oldest first.
func (k *Keys) List() []Key { return k.ring.Load().list }

// Use says which key signs, and which are retired.
func (k *Keys) Use(signing string, retired []string) error {
	k.changing.Lock()
	defer k.changing.Unlock()
	r := newRing(k.ring.Load().file, signing, retired)
	k.ring.Store(r)
	if signing != "" && r.checks[signing] == "" {
		return lacksKey(signing)
	}
	return nil
}

// Reload reads the key file again. One that lacks a key which is already held is refused.
func (k *Keys) Reload() error {
	k.changing.Lock()
	defer k.changing.Unlock()
	file, err := readKeyFile(k.path)
	if err != nil {
		return err
	}
	old := k.ring.Load()
	r := newRing(file, old.signing, old.retired)
	if err := r.agree(old.checks); err != nil {
		return err
	}
	k.ring.Store(r)
	return nil
}

// Stage returns the staged key, which it first adds to the key file if there is none.
func (k *Keys) Stage(ctx context.Context) (key PublicKey, added bool, err error) {
	err = k.edit(ctx, func(r *ring) keyFile {
		file, newest := r.file, r.list[len(r.list)-1]
		if key, added = newest.PublicKey, newest.Status != Staged; added {
			fresh := newFileKey()
			key, file.Signing = fresh.derive().public(), append(slices.Clone(file.Signing), fresh)
		}
		return file
	})
	return key, added, err
}

// Erase takes a key's secret out of the key file. Its check value stays, so that the file still
// fits a backup of the database from before.
func (k *Keys) Erase(ctx context.Context, id string) error {
	return k.edit(ctx, func(r *ring) keyFile {
		file := r.file
		if i := slices.IndexFunc(file.Signing, func(key fileKey) bool { return key.ID == id }); i >= 0 && len(file.Signing) > 1 {
			file.Retired = append(slices.Clone(file.Retired), erasedKey{file.Signing[i].derive().public(), r.checks[id]})
			file.Signing = slices.Delete(slices.Clone(file.Signing), i, i+1)
		}
		return file
	})
}

func (k *Keys) edit(ctx context.Context, change func(*ring) keyFile) error {
	lock := flock.New(k.path + ".lock")
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return fmt.Errorf("cannot lock the key file: %w", err)
	}
	defer lock.Close()
	if err := k.Reload(); err != nil {
		return err
	}
	if err := replaceKeyFile(k.path, change(k.ring.Load())); err != nil {
		return err
	}
	return k.Reload()
}
