-- +goose Up
ALTER TABLE runs ADD COLUMN follow_ups INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN queued TEXT; -- JSON

-- Names the history that cursors point into.
ALTER TABLE state ADD COLUMN epoch TEXT NOT NULL DEFAULT '';
UPDATE state SET epoch = hex(randomblob(8));

-- A row with a host is a copy of what that machine owns.
ALTER TABLE runs ADD COLUMN host TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN machine TEXT NOT NULL DEFAULT '';
ALTER TABLE asks ADD COLUMN host TEXT NOT NULL DEFAULT '';
ALTER TABLE teams ADD COLUMN host TEXT NOT NULL DEFAULT '';
CREATE INDEX runs_by_host ON runs (host) WHERE host != '';

-- The machines of whose runs the store keeps a copy.
CREATE TABLE hosts (
    name        TEXT PRIMARY KEY,
    destination TEXT NOT NULL,
    version     TEXT NOT NULL DEFAULT '',
    cursor      TEXT NOT NULL DEFAULT '',
    seen_at     INTEGER,
    overlaps    INTEGER NOT NULL DEFAULT 0, -- it has sent something that another host had sent first
    quotas      TEXT -- JSON
) STRICT, WITHOUT ROWID;

-- The entries of hosts' ledgers that are not in this machine's.
CREATE TABLE copied_calls (
    key     INTEGER NOT NULL UNIQUE,
    run_id  TEXT NOT NULL,
    time    INTEGER NOT NULL,
    call    BLOB NOT NULL,
    worker  TEXT NOT NULL,   -- the run whose calls it sums, if it is a sum
    covered INTEGER NOT NULL -- that run is in the store, and counts in its place
) STRICT;
CREATE INDEX copied_calls_by_run ON copied_calls (run_id);
CREATE INDEX copied_calls_by_worker ON copied_calls (worker) WHERE worker != '';
