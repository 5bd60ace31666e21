package guardian

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"halfspan/guardian/permit"
	"halfspan/store"
	"halfspan/workflows/limits"
)

// keyUse is the shared document that says which key signs, and which no longer verify.
type keyUse struct {
	Signing string    `json:"signing,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	Retired []string  `json:"retired,omitempty"`
}

const keyUseKey = "key use"

type keyRecord struct {
	permit.PublicKey
	Status permit.KeyStatus `json:"status"`
}

func (g *Guardian) loadKeyUse(ctx context.Context) (use keyUse, err error) {
	found, err := store.ListShared[keyUse](ctx, g.store, keyUseKey, 1)
	if err != nil {
		return use, err
	} else if len(found) > 0 {
		use = found[0]
	}
	return use, g.keys.Use(use.Signing, use.Retired)
}

// holdKeys tells rotations that this guardian runs. follow keeps it in step with the key file and
// with them, until ctx ends.
func (g *Guardian) holdKeys(ctx context.Context) (follow func(context.Context), err error) {
	id := newID("g")
	host, _ := os.Hostname() // It is only a hint to whoever rotates.
	step := func(ctx context.Context) error {
		unread := g.keys.Reload()
		_, unused := g.loadKeyUse(ctx)
		return errors.Join(unread, unused, g.store.HoldKeys(ctx, id, host, slices.Collect(maps.Values(g.keys.Checks())), limits.KeyHolderSilence))
	}
	// A rotation that began before this guardian was heard has stored its key's check value by now.
	if err = step(ctx); err == nil {
		err = g.store.AgreeOnKeys(ctx, g.keys.Checks(), g.keys.Agree)
	}
	return func(ctx context.Context) {
		g.repeat(ctx, "following the keys", limits.Poll, nil, timed(limits.Database, step))
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limits.Poll)
		defer cancel()
		_ = g.store.ReleaseKeys(ctx, id) // Silence says the same, a little later.
	}, err
}

// RotateKeys adds a key to the key file, unless one is staged already, and has it sign once every
// running guardian holds it. Otherwise it stays staged, and lacking names the hosts to copy the file to.
func (g *Guardian) RotateKeys(ctx context.Context) (key permit.PublicKey, lacking []string, err error) {
	key, added, err := g.keys.Stage(ctx)
	if err == nil {
		err = g.store.AgreeOnKeys(ctx, g.keys.Checks(), g.keys.Agree)
	}
	if err == nil && added {
		err = g.changeKeyUse(ctx, keyRecord{key, permit.Staged}, func(*turn, *keyUse) error { return nil })
	}
	if err != nil {
		return key, nil, err
	}
	if lacking, err = g.awaitHolders(ctx, g.keys.Checks()[key.ID]); err != nil || len(lacking) > 0 {
		return key, lacking, err
	}
	return key, nil, g.changeKeyUse(ctx, keyRecord{key, permit.Signing}, func(t *turn, use *keyUse) error {
		if slices.Contains(use.Retired, key.ID) {
			return fmt.Errorf("key %s was retired meanwhile: rotate again", key.ID)
		}
		use.Signing, use.Since = key.ID, t.Now()
		return nil
	})
}

// awaitHolders returns the hosts whose guardians still report without a key after they have had time
// to read it. One that has gone quiet may have crashed, and is waited out.
func (g *Guardian) awaitHolders(ctx context.Context, check string) (lacking []string, err error) {
	for start := time.Now(); ; time.Sleep(limits.Poll / 4) {
		lacking, err = g.store.HostsWithoutKey(ctx, check, limits.KeyHolderSilence)
		if err != nil || len(lacking) == 0 {
			return nil, err
		}
		if time.Since(start) > limits.KeyPickup {
			if lacking, err = g.store.HostsWithoutKey(ctx, check, limits.KeyPickup/2); err != nil || len(lacking) > 0 {
				return lacking, err
			}
		}
	}
}

// RetireKey makes every guardian refuse what the key signed, and erases its secret from the key
// file. Unless now is set, it refuses while a live session may depend on the key.
func (g *Guardian) RetireKey(ctx context.Context, id string, now bool) error {
	seen, err := g.loadKeyUse(ctx)
	if err != nil {
		return err
	}
	keys := g.keys.List()
	i := slices.IndexFunc(keys, func(k permit.Key) bool { return k.ID == id })
	switch {
	case i < 0:
		return fmt.Errorf("there is no key %.40q: halfspan keys list shows the ids", id)
	case keys[i].Status == permit.Signing:
		return fmt.Errorf("key %s signs: run halfspan keys rotate first", id)
	case keys[i].Status == permit.Verifying && !now:
		// Guardians learn of a rotation at their next poll.
		live, err := g.store.LiveSessionsFromBefore(ctx, seen.Since.Add(2*limits.Poll))
		if err != nil {
			return err
		} else if live > 0 {
			return fmt.Errorf("key %s may have signed for sessions that are still live (%d): wait until they end, or add --now to cut them off", id, live)
		}
	}
	if !slices.Contains(seen.Retired, id) {
		err = g.changeKeyUse(ctx, keyRecord{keys[i].PublicKey, permit.Retired}, func(_ *turn, use *keyUse) error {
			if use.Signing != seen.Signing {
				return errors.New("the keys were rotated meanwhile: try again")
			}
			use.Retired = append(use.Retired, id)
			return nil
		})
	}
	if err != nil {
		return err
	}
	return g.keys.Erase(ctx, id)
}

func (g *Guardian) changeKeyUse(ctx context.Context, record keyRecord, change func(*turn, *keyUse) error) error {
	err := g.administer(func(t *turn) error {
		err := change(t, store.Shared[keyUse](t.Tx, keyUseKey))
		if err == nil {
			t.record("key", "", record)
		}
		return err
	})
	if err == nil {
		_, err = g.loadKeyUse(ctx)
	}
	return err
}
