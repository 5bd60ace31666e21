package main

import (
	"context"
	"encoding/json"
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

type keysFlags struct {
	Storage storage `embed:""`
	JSON    bool    `help:"Print the keys as JSON."`
}

// listAfter prints the keys as change leaves them, also when it fails half way.
func (f keysFlags) listAfter(ctx context.Context, change func(*server.State) error) error {
	state, err := f.Storage.open(ctx)
	if err != nil {
		return err
	}
	defer state.Close()
	err = change(state)
	type listed struct {
		ID     string           `json:"id"`
		Status permit.KeyStatus `json:"status"`
		Key    string           `json:"key"`
	}
	var keys []listed
	for _, key := range state.Keys.List() {
		keys = append(keys, listed{key.ID, key.Status, evidence.FormatKey(key.Key)})
	}
	if f.JSON {
		return errors.Join(err, json.NewEncoder(os.Stdout).Encode(keys))
	}
	for _, key := range keys {
		fmt.Printf("%s  %-9s  %s\n", key.ID, key.Status, key.Key)
	}
	return err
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
		return state.Guardian.RetireKey(ctx, strings.ToLower(strings.TrimSpace(c.ID)), c.Now)
	})
}
