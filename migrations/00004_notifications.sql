-- +goose Up

-- A row is one message that one receiver has not yet accepted. receiver is a hash of its entry in
-- the site file, and never of an address from the environment.
CREATE TABLE notifications (
    id          text COLLATE "C" PRIMARY KEY,
    receiver    text COLLATE "C" NOT NULL,
    event       text        NOT NULL,
    session_id  text        NOT NULL,
    about       text        NOT NULL,
    occurred_at timestamptz NOT NULL,
    attempts    integer     NOT NULL DEFAULT 0,
    due_at      timestamptz NOT NULL -- the next try, or the end of a guardian's lease
);
CREATE INDEX notifications_due ON notifications (receiver, due_at);
