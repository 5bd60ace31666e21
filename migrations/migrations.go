// Package migrations embeds the numbered SQL files. A released file never changes.
package migrations

import "embed"

// Files are in goose's format.
//
//go:embed *.sql
var Files embed.FS
