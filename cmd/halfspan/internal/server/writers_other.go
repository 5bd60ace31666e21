//go:build !linux

package server

// openForWriting cannot tell on this system, so only settling guards against a half-written file.
func openForWriting(string) bool { return false }
