// Package trace ties together what is logged and counted of one request. It decides nothing, and
// must never be given a query, a cookie, a token or a body.
package trace

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"strings"
	"sync"

	"halfspan/guardian/protocol"
)

// Header carries the request's ID on a refusal.
const Header = "Halfspan-Request-Id"

// A Class says which way a request took.
type Class string

// The classes.
const (
	Unknown    Class = "unknown"
	Supervised Class = "supervised"
	Protocol   Class = "protocol"
	Console    Class = "console"
)

// A Request is what a request's own handlers have noted of it.
type Request struct {
	Class Class
	// Name is the method with a route, or with a path that has been masked.
	Name    string
	Session string
	// Write means that it was a supervised write, and was handed to the application.
	Write     bool
	Operation string
	Dispatch  string
	Outcome   protocol.Outcome
	Refusal   protocol.Code

	naming sync.Once
	id     string
}

type key struct{}

// Start returns a context that carries a new Request.
func Start(ctx context.Context, class Class) (context.Context, *Request) {
	r := &Request{Class: class}
	return context.WithValue(ctx, key{}, r), r
}

// Of returns the context's Request, or one that nobody reads.
func Of(ctx context.Context) *Request {
	if r, ok := ctx.Value(key{}).(*Request); ok {
		return r
	}
	return &Request{}
}

// ID is made when first needed, which for most requests is never. A client cannot choose it.
func (r *Request) ID() string {
	r.naming.Do(func() { r.id = "r_" + strings.ToLower(rand.Text()[:20]) })
	return r.id
}

// Refuse notes a refusal, and puts the ID among the headers that are about to be sent.
func Refuse(ctx context.Context, header http.Header, code protocol.Code) {
	if r, ok := ctx.Value(key{}).(*Request); ok {
		r.Refusal = code
		header.Set(Header, r.ID())
	}
}

// Log writes the request's one line, if it was refused or was a supervised write.
func (r *Request) Log(ctx context.Context, log *slog.Logger) {
	message := "supervised write"
	if r.Refusal != "" {
		message = "refused"
	} else if !r.Write {
		return
	}
	var attrs []slog.Attr
	for _, field := range [][2]string{
		{"class", string(r.Class)}, {"request", r.Name}, {"code", string(r.Refusal)}, {"session", r.Session},
		{"operation", r.Operation}, {"dispatch", r.Dispatch}, {"outcome", string(r.Outcome)},
	} {
		if field[1] != "" {
			attrs = append(attrs, slog.String(field[0], field[1]))
		}
	}
	log.LogAttrs(ctx, slog.LevelInfo, message, attrs...)
}
