package guardian

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"halfspan/guardian/evidence"
	"halfspan/store"
	"halfspan/workflows/limits"
)

func (g *Guardian) signer() evidence.Signer {
	public, sign := g.keys.Newest()
	return evidence.Signer{ID: public.ID, Public: public.Key, Sign: sign}
}

func (g *Guardian) notarise(d store.CheckpointDraft) (line []byte, publicKey string) {
	listed := func(heads []store.Head) (list []evidence.SessionHead) {
		for _, head := range heads {
			list = append(list, evidence.SessionHead(head))
		}
		return list
	}
	signer := g.signer()
	c := evidence.Checkpoint{Number: d.Number, Heads: listed(d.Heads), Pruned: listed(d.Pruned)}
	return signer.Checkpoint(c, d.At, d.Previous), evidence.FormatKey(signer.Public)
}

// Checkpoint signs the head of every session that has changed since it was last signed.
// It looks at them all, whoever wrote to them.
func (g *Guardian) Checkpoint(ctx context.Context) error {
	_, err := g.store.Sweep(ctx, "", g.notarise)
	return err
}

// Export writes the evidence of one session, or of all for "". It holds at least every record
// committed before the call.
func (g *Guardian) Export(ctx context.Context, w io.Writer, session string) error {
	unknown := fmt.Errorf("there is no session %q: check the id, or it may have been pruned", session)
	if session != "" && session != adminChain && !isID(session) {
		return unknown
	}
	var err error
	if session == "" {
		err = g.Checkpoint(ctx)
	} else {
		err = g.store.Checkpoint(ctx, []string{session}, g.notarise)
	}
	if err != nil {
		return err
	}
	now, err := g.store.Now(ctx)
	if err != nil {
		return err
	}
	export := evidence.NewExport(w, g.signer(), now, session)
	if err := g.store.ReadEvidence(ctx, session, export); errors.Is(err, store.ErrNotFound) {
		return unknown
	} else if err != nil {
		return err
	}
	return export.Close()
}

type pruningRecord struct {
	Sessions int     `json:"sessions"`
	KeepDays float64 `json:"keep_days"`
}

// Pruning returns a chore that deletes the sessions that ended more than keep ago, and sooner
// those that never had a task. Each run goes on from where the last one stopped.
func (g *Guardian) Pruning(keep time.Duration) func(context.Context) error {
	pruner := &store.Pruner{Store: g.store, Keep: keep, KeepIdle: limits.KeepIdle, Sign: g.notarise}
	return func(ctx context.Context) error {
		pruned, err := pruner.Prune(ctx)
		if pruned > 0 {
			err = errors.Join(err, g.Audit("pruning", pruningRecord{pruned, keep.Hours() / 24}))
		}
		return err
	}
}

// KeepPruning prunes until ctx ends. It is no part of Watch, so that only a process that was told
// how long to keep evidence deletes any.
func (g *Guardian) KeepPruning(ctx context.Context, keep time.Duration) {
	g.repeat(ctx, "pruning sessions", limits.Pruning, nil, timed(limits.Pruning, g.Pruning(keep)))
}
