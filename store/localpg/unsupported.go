//go:build !unix

package localpg

import (
	"context"
	"errors"
)

var errUnsupported = errors.New("a private PostgreSQL needs Linux or macOS; on this system, set DATABASE_URL to a PostgreSQL server")

// A Server cannot be had on this system.
type Server struct{}

// Start fails, and names the alternative.
func Start(context.Context, string) (*Server, error) { return nil, errUnsupported }

// URL is empty.
func (*Server) URL() string { return "" }

// Halt fails.
func (*Server) Halt() error { return errUnsupported }

// Restart fails.
func (*Server) Restart(context.Context) error { return errUnsupported }

// Stop fails.
func (*Server) Stop() error { return errUnsupported }
