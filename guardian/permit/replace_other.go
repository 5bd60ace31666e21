//go:build !unix

package permit

import "os"

func replace(from, to string) error { return os.Rename(from, to) }
