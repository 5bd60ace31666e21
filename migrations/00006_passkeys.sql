-- +goose Up

ALTER TABLE passkeys
    ADD created_at   timestamptz NOT NULL DEFAULT halfspan_now(),
    ADD last_used_at timestamptz;
UPDATE passkeys SET created_at = enrolled_at FROM people WHERE people.id = person_id;

-- What a passkey signed for ends with it, even if it was being made as the passkey was revoked.
ALTER TABLE invitations ADD signed_by bytea REFERENCES passkeys ON DELETE CASCADE;
ALTER TABLE console_sessions ADD signed_by bytea REFERENCES passkeys ON DELETE CASCADE;
