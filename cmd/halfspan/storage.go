package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"halfspan/cmd/halfspan/internal/server"
)

// storage is the flags of every command that needs the database.
type storage struct {
	Data string `type:"path" placeholder:"DIR" env:"HALFSPAN_DATA" help:"Folder for the key file, and for a private PostgreSQL unless DATABASE_URL is set. Default: halfspan in your configuration folder."`
}

func (s storage) dir() (string, error) {
	if s.Data != "" {
		return s.Data, nil
	}
	config, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("%w: name a folder with --data", err)
	}
	return filepath.Join(config, "halfspan"), nil
}

// open is for administration. It makes nothing new, so that a mistyped folder is an error.
func (s storage) open(ctx context.Context) (*server.State, error) {
	dir, err := s.dir()
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(server.KeyFile(dir)); err != nil {
		return nil, fmt.Errorf("%s holds no key file: give --data the folder that halfspan serve uses, after it has started once", dir)
	}
	return server.Open(ctx, server.Storage{Dir: dir, DatabaseURL: os.Getenv("DATABASE_URL")}, "", slog.New(slog.DiscardHandler))
}
