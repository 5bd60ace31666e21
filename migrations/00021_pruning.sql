-- +goose Up

CREATE INDEX approvals_by_session ON approvals (session_id);
