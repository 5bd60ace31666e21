//go:build !unix

package localpg

import (
	"context"
	"errors"
)

var errUnsupported = errors.New("a private PostgreSQL needs Linux or macOS: run this under WSL, or give halfspan serve a DATABASE_URL")

// A Server cannot be had on this system.
type Server struct{}

// Start fails, and names the alternative.
func Start(context.Context, string) (*Server, error) { return nil, errUnsupported }

// ExistsIn is false.
func ExistsIn(string) bool { return false }

// RunsIn is false.
func RunsIn(string) bool { return false }

// URL is empty.
func (*Server) URL() string { return "" }

// Stop fails.
func (*Server) Stop() error { return errUnsupported }
