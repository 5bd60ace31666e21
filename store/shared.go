package store

import (
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5"
)

// ListShared reads up to limit shared documents whose keys start with prefix, in order of key.
func ListShared[T any](ctx context.Context, s *Store, prefix string, limit int) ([]T, error) {
	_, docs, err := ListKeyed[T](ctx, s, prefix, limit)
	return docs, err
}

// ListKeyed is ListShared with each document's key.
func ListKeyed[T any](ctx context.Context, s *Store, prefix string, limit int) (keys []string, docs []T, err error) {
	type row struct{ Key, State string }
	rows, err := all[row](ctx, s, `SELECT key, state FROM shared WHERE key >= $1 AND key < $1 || chr(1114111) ORDER BY key LIMIT $2`, prefix, limit)
	docs = make([]T, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		err = json.Unmarshal([]byte(rows[i].State), &docs[i])
	}
	return column(rows, func(r row) string { return r.Key }), docs, err
}

// FindShared is ListShared for the documents that have all the given members.
func FindShared[T any](ctx context.Context, s *Store, prefix string, members map[string]string, limit int) ([]T, error) {
	rows, _ := s.pool.Query(ctx, `SELECT state::jsonb FROM shared WHERE key >= $1 AND key < $1 || chr(1114111)
		AND CASE WHEN starts_with(key, $1) THEN state::jsonb @> $2 END ORDER BY key LIMIT $3`, prefix, members, limit) // CollectRows reports the error.
	return pgx.CollectRows(rows, pgx.RowTo[T])
}
