package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"halfspan/cmd/halfspan/internal/server"
	"halfspan/guardian/evidence"
	"halfspan/guardian/permit"
)

type keysCommand struct {
	List   keysListCommand   `cmd:"" help:"Print each key's id, status and public key."`
	Rotate keysRotateCommand `cmd:"" help:"Add a key, and sign with it once every running guardian has it."`
	Retire keysRetireCommand `cmd:"" help:"Refuse what an old key signed, and erase its secret."`
}

type keysFlags struct{ reporting }

type listedKey struct {
	ID     string           `json:"id"`
	Status permit.KeyStatus `json:"status"`
	Key    string           `json:"key"`
}

// listAfter prints the keys as change leaves them, also when it fails half way.
func (f keysFlags) listAfter(ctx context.Context, change func(*server.State) error) error {
	return f.Storage.use(ctx, func(state *server.State) error {
		err := change(state)
		var keys []listedKey
		for _, key := range state.Keys.List() {
			keys = append(keys, listedKey{key.ID, key.Status, evidence.FormatKey(key.Key)})
		}
		return errors.Join(err, f.print(listing(keys, "No keys.", "ID,STATUS,PUBLIC KEY", func(k listedKey) []string {
			return []string{k.ID, string(k.Status), k.Key}
		})))
	})
}

type keysListCommand struct{ keysFlags }

func (c *keysListCommand) Run(ctx context.Context) error {
	return c.listAfter(ctx, func(*server.State) error { return nil })
}

type keysRotateCommand struct{ keysFlags }

func (c *keysRotateCommand) Run(ctx context.Context) error {
	return c.listAfter(ctx, func(state *server.State) error {
		key, lacking, err := state.Guardian.RotateKeys(ctx)
		if err != nil {
			return err
		} else if len(lacking) > 0 {
			return fmt.Errorf("key %s is staged but does not sign yet: copy keys.json to the guardians on %s, and run halfspan keys rotate again",
				key.ID, strings.Join(lacking, ", "))
		}
		fmt.Fprintf(os.Stderr, "Key %s now signs. Back up keys.json, and give the new public key to whatever checks Halfspan's signatures.\n", key.ID)
		return nil
	})
}

type keysRetireCommand struct {
	keysFlags
	ID  string `arg:"" help:"The key's id."`
	Now bool   `help:"Do not wait for the sessions that the key signed for. Use this if it has leaked."`
}

func (c *keysRetireCommand) Run(ctx context.Context) error {
	return c.listAfter(ctx, func(state *server.State) error {
		return state.Guardian.RetireKey(ctx, typedID(c.ID), c.Now)
	})
}
