-- +goose Up

-- Each running guardian says which keys it holds, so that a new key signs only once all can verify it.
CREATE TABLE key_holders (
    guardian text PRIMARY KEY,
    host     text        NOT NULL,
    checks   text[]      NOT NULL,
    seen_at  timestamptz NOT NULL
);
