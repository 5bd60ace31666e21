package store

import "context"

type setting struct{ Value string }

// SetConsole remembers the console's origin, for commands that print its links.
func (s *Store) SetConsole(ctx context.Context, origin string) error {
	_, err := s.pool.Exec(ctx, `INSERT INTO settings VALUES ('console', $1) ON CONFLICT (name) DO UPDATE SET value = $1`, origin)
	return err
}

// Console returns the origin that SetConsole last stored, or ErrNotFound.
func (s *Store) Console(ctx context.Context) (string, error) {
	row, err := one[setting](ctx, s, `SELECT value FROM settings WHERE name = 'console'`)
	return row.Value, err
}
