//go:build unix

package upstream

import (
	"errors"
	"syscall"
)

const canPeek = true

// nothingWaits reads without waiting. Whatever it finds is lost, and so must the connection be.
func nothingWaits(socket syscall.RawConn) (empty bool) {
	err := socket.Control(func(fd uintptr) {
		var one [1]byte
		_, err := syscall.Read(int(fd), one[:])
		empty = errors.Is(err, syscall.EAGAIN)
	})
	return empty && err == nil
}
