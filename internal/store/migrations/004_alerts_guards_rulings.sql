-- +goose Up
ALTER TABLE runs ADD COLUMN alert TEXT; -- JSON
CREATE INDEX runs_by_update ON runs (updated_at);

-- The guard of a watched session, as it was set. That of the day has no run.
CREATE TABLE guards (
    run_id TEXT PRIMARY KEY,
    record TEXT -- JSON
) STRICT, WITHOUT ROWID;

ALTER TABLE asks ADD COLUMN ruling TEXT; -- JSON
