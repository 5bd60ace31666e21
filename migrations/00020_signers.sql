-- +goose Up

-- A running guardian remembers which sessions it has yet to sign. That is lost if it dies, so each
-- renews a row here, and a row that is not renewed makes another guardian look at every session.
CREATE TABLE signers (
    id      text PRIMARY KEY,
    seen_at timestamptz NOT NULL
);
