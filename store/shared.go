package store

import (
	"context"
	"encoding/json"
)

// ListShared reads up to limit shared documents whose keys start with prefix, in order of key.
func ListShared[T any](ctx context.Context, s *Store, prefix string, limit int) ([]T, error) {
	type row struct{ State string }
	rows, err := all[row](ctx, s, `SELECT state FROM shared WHERE key >= $1 AND key < $1 || chr(1114111) ORDER BY key LIMIT $2`, prefix, limit)
	docs := make([]T, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		err = json.Unmarshal([]byte(rows[i].State), &docs[i])
	}
	return docs, err
}
