-- +goose Up

-- A subject is cut short here, since an index entry has a size limit.
CREATE INDEX sessions_by_subject ON sessions (left(lower(subject), 200), opened_at, id);
CREATE INDEX sessions_by_address ON sessions (address, opened_at, id);
CREATE INDEX sessions_by_status ON sessions (status, opened_at, id);
CREATE INDEX sessions_live ON sessions (expires_at) WHERE status = 'live';
