package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"
)

type restoredCommand struct {
	Storage   storage   `embed:""`
	LostSince time.Time `placeholder:"TIME" help:"When the backup began, such as 2027-01-31T02:00:00Z. Tasks whose sessions had expired by then are left alone."`
	JSON      bool      `help:"Print the result as JSON."`
}

func (c *restoredCommand) Run(ctx context.Context) error {
	state, err := c.Storage.open(ctx)
	if err != nil {
		return err
	}
	defer state.Close()
	done, err := state.Guardian.Restored(ctx, c.LostSince)
	if err != nil {
		return fmt.Errorf("not finished, and safe to run again: %w", err)
	}
	if c.JSON {
		return json.NewEncoder(os.Stdout).Encode(done)
	}
	fmt.Printf("Open tasks stopped: %d. Writes that may have gone through: %d.\n", done.Tasks, len(done.Uncertain))
	for _, d := range done.Uncertain {
		fmt.Printf("%s  %s  %s  session %s\n", d.Dispatch, d.Site, d.Operation, d.Session)
	}
	if len(done.Uncertain) > 0 {
		fmt.Println("Each is blocked until it is settled. Look it up in the application, and settle it at /dispatches in the console.")
	}
	fmt.Println("Tasks that began after the backup are not listed. Repeat any termination, stop or passkey revocation made since.")
	return nil
}
