package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

const channel = "halfspan"

// Topics that the store itself sends. Any other topic is the ID of a session that someone may be waiting on.
const (
	MirrorTopic   = "mirror"
	RevisionTopic = "revision"
)

// Listen calls connected once it is listening and then heard for each topic, until the connection
// or ctx ends. Whatever is sent while nobody listens is lost, so callers also poll.
func (s *Store) Listen(ctx context.Context, connected func(), heard func(topic string)) error {
	conn, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	if _, err := conn.Exec(ctx, `LISTEN `+channel); err != nil {
		return err
	}
	connected()
	for {
		notification, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		heard(notification.Payload)
	}
}
