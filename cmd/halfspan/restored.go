package main

import (
	"context"
	"fmt"
	"time"

	"halfspan/cmd/halfspan/internal/server"
)

type restoredCommand struct {
	reporting
	LostSince time.Time `placeholder:"TIME" help:"When the backup began, such as 2027-01-31T02:00:00Z. Tasks whose sessions had expired by then are left alone."`
}

func (c *restoredCommand) Run(ctx context.Context) error {
	return c.run(ctx, func(state *server.State) (report, error) {
		done, err := state.Guardian.Restored(ctx, c.LostSince)
		if err != nil {
			return report{}, fmt.Errorf("not finished, and safe to run again: %w", err)
		}
		r := sentence(done, "Open tasks stopped: %d. Writes that may have gone through: %d.", done.Tasks, len(done.Uncertain))
		for _, d := range done.Uncertain {
			r.add(d.Dispatch, d.Site, d.Operation, "session "+d.Session)
		}
		if len(done.Uncertain) > 0 {
			r.add("Each is blocked until it is settled. Look it up in the application, and settle it at /dispatches in the console.")
		}
		r.add("Tasks that began after the backup are not listed. Repeat any termination, stop or revocation made since.")
		return r, nil
	})
}
