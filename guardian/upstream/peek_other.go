//go:build !unix

package upstream

import "syscall"

// Here a socket cannot be looked at without waiting, so each dispatch gets a new one.
const canPeek = false

func nothingWaits(syscall.RawConn) bool { return false }
