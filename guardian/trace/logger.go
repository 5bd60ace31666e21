package trace

import (
	"context"
	"log/slog"
	"sync"

	"golang.org/x/time/rate"

	"halfspan/workflows/limits"
)

// Logger adds request_id to each line logged with a request's context, and keeps clients from filling
// the log: each kind of line has an allowance, and the next one written says how many were skipped.
// A line that names a dispatch is always written.
func Logger(log *slog.Logger) *slog.Logger {
	return slog.New(handler{log.Handler(), &allowances{of: map[kind]*allowance{}}})
}

// A kind is where in the program a line is logged, with its refusal code. No client can add one,
// and a flood of one does not hide another.
type kind struct {
	caller uintptr
	code   string
}

type allowance struct {
	*rate.Limiter
	skipped int
}

type allowances struct {
	mu sync.Mutex
	of map[kind]*allowance
}

func (a *allowances) take(k kind) (skipped int, ok bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	left := a.of[k]
	if left == nil {
		left = &allowance{Limiter: rate.NewLimiter(rate.Every(limits.LogRefill), limits.LogBurst)}
		a.of[k] = left
	}
	if !left.Allow() {
		left.skipped++
		return 0, false
	}
	skipped, left.skipped = left.skipped, 0
	return skipped, true
}

type handler struct {
	slog.Handler
	allowances *allowances
}

func (h handler) Handle(ctx context.Context, line slog.Record) error {
	k, namesDispatch := kind{caller: line.PC}, false
	for attr := range line.Attrs {
		switch attr.Key {
		case "code":
			k.code = attr.Value.String()
		case "dispatch":
			namesDispatch = attr.Value.String() != ""
		}
	}
	line = line.Clone()
	if !namesDispatch {
		skipped, ok := h.allowances.take(k)
		if !ok {
			return nil
		} else if skipped > 0 {
			line.AddAttrs(slog.Int("skipped", skipped))
		}
	}
	if r, ok := ctx.Value(key{}).(*Request); ok {
		line.AddAttrs(slog.String("request_id", r.ID()))
	}
	return h.Handler.Handle(ctx, line)
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.Handler.WithAttrs(attrs), h.allowances}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{h.Handler.WithGroup(name), h.allowances}
}
