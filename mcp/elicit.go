package mcp

import (
	"context"
	"crypto/rand"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"halfspan/supervisor"
	"halfspan/workflows/limits"
)

// An offer is a link that a client has been asked to open for its user. The client's answer is
// never read: only the guardian knows what the person decided.
type offer struct{ link, id string }

// opensLinks reports whether the client has declared URL elicitation.
func opensLinks(ctx context.Context) bool {
	var declared *mcp.ClientCapabilities
	if server.IsModernRequest(ctx) {
		declared = server.RequestProtocolInfoFromContext(ctx).ClientCapabilities
	} else if session, ok := server.ClientSessionFromContext(ctx).(server.SessionWithClientInfo); ok {
		declared = new(session.GetClientCapabilities())
	}
	return declared != nil && declared.Elicitation != nil && declared.Elicitation.URL != nil
}

// offerLink offers the link that r waits on, once. It returns the result that does so in revisions
// where a server makes no requests. The client then repeats its call.
func (s *Server) offerLink(ctx context.Context, session string, r supervisor.Result) *mcp.CallToolResult {
	params := mcp.ElicitationParams{Mode: mcp.ElicitationModeURL, ElicitationID: rand.Text()}
	if approval := r.PendingApproval(); approval != nil {
		params.URL, params.Message = approval.URL, "The agent's task waits for approval. Read its terms there, and approve with a passkey or deny."
	} else if r.Consent != nil {
		params.URL, params.Message = r.Consent.URL, "The agent asks to act for you. Read what for there, and consent or decline."
	}
	isWeb := strings.HasPrefix(params.URL, "https://") || strings.HasPrefix(params.URL, "http://") // The site wrote it.
	if last, _ := s.offers.Get(session); !isWeb || last.link == params.URL {
		return nil
	}
	s.offers.Add(session, offer{params.URL, params.ElicitationID})
	if server.IsModernRequest(ctx) {
		return server.NewInputRequestBuilder("").Elicit("decision", params).ToolResult()
	}
	// Nothing waits for the answer, which may come after this call has ended.
	go func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limits.ApprovalWait)
		defer cancel()
		_, _ = s.RequestElicitation(ctx, mcp.ElicitationRequest{Params: params})
	}()
	return nil
}

// endOffer lets a client put away its prompt for a link that has been decided.
func (s *Server) endOffer(ctx context.Context, session string) {
	if last, offered := s.offers.Peek(session); offered && s.offers.Remove(session) && !server.IsModernRequest(ctx) {
		_ = s.SendElicitationComplete(ctx, server.ClientSessionFromContext(ctx), last.id) // The result says it too.
	}
}
