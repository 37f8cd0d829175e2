-- +goose Up
ALTER TABLE runs ADD COLUMN branch TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN unread INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN context TEXT; -- JSON
ALTER TABLE runs ADD COLUMN status_since INTEGER;

-- The branches that a run has left. Its latest is in runs.
CREATE TABLE former_branches (
    run_id TEXT NOT NULL,
    until  INTEGER NOT NULL, -- when the run was first seen on the next
    branch TEXT NOT NULL,
    PRIMARY KEY (run_id, until)
) STRICT, WITHOUT ROWID;
