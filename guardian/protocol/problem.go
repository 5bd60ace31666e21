package protocol

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
)

// A Problem is a refusal, as application/problem+json.
type Problem struct {
	Status int    `json:"status"`
	Code   Code   `json:"code"`
	Detail string `json:"detail"` // the cause; it names fields and never quotes their values
	Next   string `json:"next"`
	// Approval comes with a refusal that a person can lift.
	Approval *Approval `json:"approval,omitempty"`
	// Dispatch comes with AlreadyDispatched.
	Dispatch *Dispatch `json:"dispatch,omitempty"`
}

func (p *Problem) Error() string { return fmt.Sprintf("%s: %s %s", p.Code, p.Detail, p.Next) }

// Refuse makes the refusal for code, with its cause as a sentence.
func Refuse(code Code, format string, args ...any) *Problem {
	p := refusals[code]
	p.Code, p.Detail = code, fmt.Sprintf(format, args...)
	if p.Status == 0 {
		p.Status = http.StatusForbidden
	}
	return &p
}

// Mark sets the headers by which any client can tell a refusal from the application's own answer.
func (p *Problem) Mark(header http.Header) {
	header.Set(RefusalHeader, string(p.Code))
	header.Set(CauseHeader, url.QueryEscape(p.Detail))
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	if p.Status == http.StatusTooManyRequests || p.Status == http.StatusServiceUnavailable {
		header.Set("Retry-After", "5")
	}
}

// Write sends the refusal as application/problem+json.
func (p *Problem) Write(w http.ResponseWriter) {
	p.Mark(w.Header())
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(p) //nolint:errchkjson // Only a client that has left can fail it.
}

// ProblemFor is what a client is told of err. The cause of an error that is no refusal is for the log only.
func ProblemFor(ctx context.Context, log *slog.Logger, err error) *Problem {
	if p := AsProblem(err); p != nil {
		return p
	}
	log.ErrorContext(ctx, "cannot decide", "error", err)
	return Refuse(Unavailable, "Halfspan cannot decide now, so it sent nothing on.")
}

// AsProblem returns the refusal in err's chain, or nil.
func AsProblem(err error) *Problem {
	p, _ := errors.AsType[*Problem](err)
	return p
}
