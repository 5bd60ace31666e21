package trace_test

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"halfspan/guardian/protocol"
	"halfspan/guardian/trace"
	"halfspan/workflows/limits"
)

func TestAFloodOfOneRefusalHidesNoOtherAndNoDispatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		log := trace.Logger(slog.New(slog.NewTextHandler(&out, nil)))
		refuse := func(code protocol.Code, dispatch string) {
			ctx, request := trace.Start(t.Context(), trace.Supervised)
			request.Refusal, request.Dispatch = code, dispatch
			request.Log(ctx, log)
		}
		for range limits.LogBurst + 7 {
			refuse(protocol.RateLimited, "")
			refuse(protocol.UpstreamFailed, "d_1")
		}
		refuse(protocol.Forbidden, "")
		time.Sleep(limits.LogRefill)
		refuse(protocol.RateLimited, "")
		for text, want := range map[string]int{"rate_limited": limits.LogBurst + 1, "d_1": limits.LogBurst + 7, "forbidden": 1, "skipped=7": 1} {
			if got := strings.Count(out.String(), text); got != want {
				t.Errorf("%d lines have %q, want %d", got, text, want)
			}
		}
	})
}
