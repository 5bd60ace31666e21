-- +goose Up

CREATE TABLE people (
    id          text PRIMARY KEY,
    name        text NOT NULL,
    role        text NOT NULL CHECK (role IN ('owner', 'admin')),
    enrolled_at timestamptz NOT NULL DEFAULT halfspan_now()
);

CREATE TABLE passkeys (
    id           bytea PRIMARY KEY,
    person_id    text NOT NULL REFERENCES people ON DELETE CASCADE,
    credential   json NOT NULL,
    sign_count   bigint NOT NULL,
    created_at   timestamptz NOT NULL DEFAULT halfspan_now(),
    last_used_at timestamptz
);
CREATE INDEX passkeys_by_person ON passkeys (person_id);

CREATE TABLE invitations (
    token_hash bytea PRIMARY KEY,
    person_id  text NOT NULL,
    name       text NOT NULL,
    role       text NOT NULL CHECK (role IN ('owner', 'admin')),
    -- Made with no owner's passkey and no recovery, so it holds only while there is no owner.
    founding   boolean NOT NULL,
    expires_at timestamptz NOT NULL,
    -- What a passkey signed for ends with it, even if it was being made as the passkey was revoked.
    signed_by  bytea REFERENCES passkeys ON DELETE CASCADE
);

CREATE TABLE console_sessions (
    token_hash bytea PRIMARY KEY,
    person_id  text NOT NULL REFERENCES people ON DELETE CASCADE,
    expires_at timestamptz NOT NULL,
    signed_by  bytea REFERENCES passkeys ON DELETE CASCADE
);
CREATE INDEX console_sessions_by_person ON console_sessions (person_id, expires_at);

-- A challenge gets its row when a valid signature spends it, so strangers cannot add any.
CREATE TABLE spent_challenges (
    nonce      bytea PRIMARY KEY,
    expires_at timestamptz NOT NULL
);

-- It shows that a challenge came from a console on this database. It signs nobody in.
INSERT INTO settings VALUES ('challenge key', gen_random_uuid()::text || gen_random_uuid()::text);
