-- +goose Up

-- The only clock that any deadline is compared with.
CREATE FUNCTION halfspan_now() RETURNS timestamptz LANGUAGE sql VOLATILE AS 'SELECT clock_timestamp()';

CREATE TABLE settings (
    name  text PRIMARY KEY,
    value text NOT NULL
);

-- Check values prove that a guardian's key file is the right one. No key is stored.
CREATE TABLE key_checks (
    id          text PRIMARY KEY,
    check_value text NOT NULL
);

-- Each running guardian says which keys it holds, so that a new key signs only once all can verify it.
CREATE TABLE key_holders (
    guardian text PRIMARY KEY,
    host     text        NOT NULL,
    checks   text[]      NOT NULL,
    seen_at  timestamptz NOT NULL
);

CREATE TABLE revisions (
    site       text        NOT NULL,
    generation bigint      NOT NULL,
    revision   text        NOT NULL,
    source     bytea       NOT NULL,
    upstream   text        NOT NULL,
    published  text[]      NOT NULL,
    created_at timestamptz NOT NULL,
    PRIMARY KEY (site, generation)
);

-- state is the guardian's JSON. The other columns repeat parts of it for listing. A version is
-- random, so that neither a restore nor a pruned row can make an old one current again.
CREATE TABLE sessions (
    id         text COLLATE "C" PRIMARY KEY,
    version    bigint      NOT NULL,
    site       text        NOT NULL,
    status     text        NOT NULL,
    subject    text        NOT NULL,
    address    text        NOT NULL,
    opened_at  timestamptz NOT NULL,
    expires_at timestamptz NOT NULL,
    seq        bigint      NOT NULL,
    head       text        NOT NULL,
    state      text        NOT NULL
) WITH (fillfactor = 60, toast_tuple_target = 8160);
CREATE INDEX sessions_by_age ON sessions (opened_at, id);
-- A subject is cut short here, since an index entry has a size limit.
CREATE INDEX sessions_by_subject ON sessions (left(lower(subject), 200), opened_at, id);
CREATE INDEX sessions_by_address ON sessions (address, opened_at, id);
CREATE INDEX sessions_by_status ON sessions (status, opened_at, id);
CREATE INDEX sessions_live ON sessions (expires_at) WHERE status = 'live';

-- What sessions have in common: budgets, caps, holds and each site's current generation.
CREATE TABLE shared (
    key        text COLLATE "C" PRIMARY KEY,
    version    bigint NOT NULL,
    keep_until timestamptz,
    state      text   NOT NULL
) WITH (fillfactor = 60, toast_tuple_target = 8160);

-- A row holds the records that one commit added to one session, a JSON line each, from seq on.
CREATE TABLE evidence (
    session_id text COLLATE "C" NOT NULL,
    seq        bigint NOT NULL,
    lines      text   NOT NULL,
    PRIMARY KEY (session_id, seq)
) WITH (toast_tuple_target = 8160);

-- With these, a task's page in the console need not read all of a long session.
CREATE INDEX evidence_of_tasks ON evidence (session_id, seq) WHERE lines LIKE '%"kind":"task"%';
CREATE INDEX evidence_of_outcomes ON evidence (session_id, seq) WHERE lines LIKE '%"kind":"outcome"%';

-- +goose StatementBegin
CREATE FUNCTION halfspan_append_only() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'evidence is append-only';
END
$$;
-- +goose StatementEnd
CREATE TRIGGER append_only BEFORE UPDATE OR TRUNCATE ON evidence
    FOR EACH STATEMENT EXECUTE FUNCTION halfspan_append_only();

-- The id comes from the task, step and ordinal, so the primary key alone forbids a second send.
CREATE TABLE dispatches (
    id          text COLLATE "C" PRIMARY KEY,
    session_id  text COLLATE "C" NOT NULL,
    site        text        NOT NULL,
    task        text        NOT NULL,
    step        text        NOT NULL,
    operation   text        NOT NULL,
    subject     text        NOT NULL,
    repeat_key  text COLLATE "C" NOT NULL,
    outcome     text        NOT NULL,
    http_status integer     NOT NULL,
    receipt     jsonb,
    sent_at     timestamptz NOT NULL
);
CREATE INDEX dispatches_by_repeat ON dispatches (repeat_key, sent_at);
CREATE INDEX dispatches_unsettled ON dispatches (outcome, sent_at) WHERE outcome IN ('pending', 'uncertain');

CREATE TABLE approvals (
    id         text COLLATE "C" PRIMARY KEY,
    session_id text COLLATE "C" NOT NULL,
    status     text        NOT NULL,
    terms      text        NOT NULL, -- the exact bytes whose hash a passkey signs
    expires_at timestamptz NOT NULL
);
CREATE INDEX approvals_waiting ON approvals (expires_at) WHERE status = 'pending';
CREATE INDEX approvals_by_session ON approvals (session_id);

-- The proxies mirror these two tables, and use changed to read only what is new to them.
CREATE TABLE bindings (
    fingerprint text COLLATE "C" PRIMARY KEY,
    session_id  text COLLATE "C" NOT NULL,
    subject     text        NOT NULL,
    bound_at    timestamptz NOT NULL DEFAULT halfspan_now(),
    changed     xid8        NOT NULL DEFAULT pg_current_xact_id()
);
CREATE INDEX bindings_by_change ON bindings (changed);

CREATE TABLE terminations (
    session_id text COLLATE "C" PRIMARY KEY,
    in_force   boolean NOT NULL,
    changed    xid8    NOT NULL DEFAULT pg_current_xact_id()
);
CREATE INDEX terminations_by_change ON terminations (changed);
