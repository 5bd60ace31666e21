package mcp

import (
	"context"
	"fmt"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"halfspan/guardian/protocol"
	"halfspan/supervisor"
	"halfspan/workflows/limits"
)

func (s *Server) awaitDecision(ctx context.Context, a arguments) *mcp.CallToolResult {
	timeout := limits.DecisionDefault
	if a.TimeoutSeconds != nil {
		timeout = time.Duration(*a.TimeoutSeconds * float64(time.Second))
	}
	wait := func(timeout time.Duration) supervisor.Result {
		return s.supervisor.Await(ctx, a.Session, timeout, s.progress(ctx, a.progress, timeout))
	}
	if timeout == 0 || !opensLinks(ctx) {
		return s.answer(ctx, wait(timeout))
	}
	// A first look spares the user a prompt for what they have already decided.
	r := wait(0)
	// The ruling that follows a consent has a new link, which the agent must be given now.
	if (r.Status == supervisor.Pending || r.Status == supervisor.Uncertain) && r.Code != protocol.Code(protocol.NeedsApproval) {
		if asking := s.offerLink(ctx, a.Session, r); asking != nil {
			return asking
		}
		notices := r.Untrusted.Notices // Each is told only once.
		r = wait(timeout)
		r.Untrusted.Notices = append(notices, r.Untrusted.Notices...)
	}
	if r.Status != supervisor.Pending {
		s.endOffer(ctx, a.Session)
	}
	return s.answer(ctx, r)
}

// progress is nil for a client that asked for none.
func (s *Server) progress(ctx context.Context, token mcp.ProgressToken, timeout time.Duration) func(time.Duration) {
	if token == nil {
		return nil
	}
	return func(waited time.Duration) {
		// A client that misses one still gets the result.
		_ = s.SendNotificationToClient(ctx, string(mcp.MethodNotificationProgress), map[string]any{
			"progressToken": token, "progress": waited.Seconds(), "total": timeout.Seconds(),
			"message": fmt.Sprintf("Waited %.0f s for a decision.", waited.Seconds()),
		})
	}
}
