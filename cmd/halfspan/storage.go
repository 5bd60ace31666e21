package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"halfspan/cmd/halfspan/internal/server"
	"halfspan/guardian/protocol"
	"halfspan/store/localpg"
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

// use opens the state for one administrative command.
func (s storage) use(ctx context.Context, do func(*server.State) error) error {
	state, err := s.open(ctx)
	if err != nil {
		return err
	}
	err = do(state)
	if problem := protocol.AsProblem(err); problem != nil {
		err = errors.New(problem.Detail) // Its next step speaks to an agent.
	}
	return errors.Join(err, state.Close())
}

// open makes nothing new, so that a mistyped folder is an error.
func (s storage) open(ctx context.Context) (*server.State, error) {
	dir, err := s.dir()
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(server.KeyFile(dir)); err != nil {
		return nil, fmt.Errorf("%s holds no key file: give --data the folder that halfspan serve uses, after it has started once", dir)
	}
	if os.Getenv("DATABASE_URL") == "" && !localpg.ExistsIn(dir) {
		return nil, fmt.Errorf("%s holds no database: set DATABASE_URL to the one that halfspan serve uses", dir)
	}
	return server.Open(ctx, server.Storage{Dir: dir, DatabaseURL: os.Getenv("DATABASE_URL")}, "", slog.New(slog.DiscardHandler))
}
