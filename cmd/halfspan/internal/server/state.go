// Package server puts the guardian, the proxy and the console together, and runs them.
package server

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"

	"halfspan/guardian"
	"halfspan/guardian/permit"
	"halfspan/store"
	"halfspan/store/localpg"
)

// Storage is where a guardian keeps things.
type Storage struct {
	Dir string
	// DatabaseURL, if empty, means a private PostgreSQL in Dir.
	DatabaseURL string
	// ModelKey, if set, gives a model provider's key in place of the environment.
	ModelKey func(provider string) string

	observer guardian.Observer
}

// KeyFile is the path of the key file in a data folder.
func KeyFile(dir string) string { return filepath.Join(dir, "keys.json") }

// State is an open database with its guardian.
type State struct {
	Store    *store.Store
	Guardian *guardian.Guardian
	Keys     *permit.Keys
	private  *localpg.Server
}

// Open makes whatever of the keys and the database is missing. console is the origin for approval links.
func Open(ctx context.Context, where Storage, console string, log *slog.Logger) (_ *State, err error) {
	s := &State{}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.Close())
		}
	}()
	if s.Keys, err = permit.LoadKeys(KeyFile(where.Dir)); err != nil {
		return nil, err
	}
	if where.DatabaseURL == "" {
		if s.private, err = localpg.Start(ctx, where.Dir); err != nil {
			return nil, err
		}
		where.DatabaseURL = s.private.URL()
	}
	if s.Store, err = store.Open(ctx, where.DatabaseURL); err != nil {
		return nil, err
	}
	s.Guardian, err = guardian.New(ctx, guardian.Options{Store: s.Store, Keys: s.Keys, Console: console, Log: log, ModelKey: where.ModelKey, Observer: where.observer})
	return s, err
}

// Close disconnects, and stops a private PostgreSQL that Open started.
func (s *State) Close() error {
	if s.Store != nil {
		s.Store.Close()
	}
	if s.private != nil {
		return s.private.Stop()
	}
	return nil
}
