-- +goose Up
ALTER TABLE runs ADD COLUMN branch TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN unread INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN context TEXT; -- JSON
ALTER TABLE runs ADD COLUMN status_since INTEGER;
ALTER TABLE runs ADD COLUMN read_until INTEGER;
UPDATE runs SET status_since = coalesce(ended_at, updated_at);
CREATE INDEX runs_unread ON runs (status_since) WHERE unread;

-- The branches that a run has left. Its latest is in runs.
CREATE TABLE former_branches (
    run_id TEXT NOT NULL,
    until  INTEGER NOT NULL, -- when the run was first seen on the next
    branch TEXT NOT NULL,
    PRIMARY KEY (run_id, until)
) STRICT, WITHOUT ROWID;

-- What is kept of the readings of each window of a subscription.
CREATE TABLE quotas (
    harness TEXT NOT NULL,
    name    TEXT NOT NULL,
    minutes INTEGER NOT NULL,
    seen_at INTEGER NOT NULL,
    track   TEXT NOT NULL, -- JSON
    PRIMARY KEY (harness, name, minutes)
) STRICT, WITHOUT ROWID;

-- Earlier readers left out branches, contexts and quotas. Each source that still exists is read again.
UPDATE sources SET stamp = 0, position = NULL, skips = NULL;
