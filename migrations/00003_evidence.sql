-- +goose Up

-- line is the signed text, exactly as an export gives it. Checkpoints outlive the sessions they name.
CREATE TABLE checkpoints (
    number     bigint PRIMARY KEY,
    public_key text NOT NULL,
    line       text NOT NULL
);
CREATE TRIGGER append_only BEFORE UPDATE OR TRUNCATE ON checkpoints
    FOR EACH STATEMENT EXECUTE FUNCTION halfspan_append_only();

-- The records that a checkpoint was the first to cover: those past after, up to seq. It is a table
-- of its own so that signing never locks or rewrites a session's row.
CREATE TABLE checkpoint_heads (
    session_id text COLLATE "C" NOT NULL,
    after      bigint NOT NULL,
    seq        bigint NOT NULL,
    checkpoint bigint NOT NULL,
    PRIMARY KEY (session_id, seq)
);
CREATE INDEX checkpoint_heads_in_order ON checkpoint_heads (checkpoint, session_id);

-- A running guardian remembers which sessions it has yet to sign. That is lost if it dies, so each
-- renews a row here, and a row that is not renewed makes another guardian look at every session.
CREATE TABLE signers (
    id      text PRIMARY KEY,
    seen_at timestamptz NOT NULL
);
