//go:build !linux

package apps

import (
	"os/exec"
	"testing"
)

// Only Linux has a parent-death signal, and only there do tests commonly run as root.

func tie(*exec.Cmd) {}

func dropRoot(testing.TB, *exec.Cmd) {}
