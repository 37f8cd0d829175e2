-- +goose Up
ALTER TABLE spend ADD COLUMN estimated_cost INTEGER NOT NULL DEFAULT 0;
ALTER TABLE spend ADD COLUMN estimated_calls INTEGER NOT NULL DEFAULT 0;

-- The latest of a harness's own sums for a conversation and its subagents.
CREATE TABLE bills (
    run_id TEXT NOT NULL,
    model  TEXT NOT NULL,
    bill   TEXT NOT NULL, -- JSON
    PRIMARY KEY (run_id, model)
) STRICT, WITHOUT ROWID;

-- The repositories of watched runs, by which one whose folder is gone finds its project.
CREATE TABLE checkouts (
    run_id     TEXT PRIMARY KEY,
    repository TEXT NOT NULL,    -- host and path, with no credentials
    project    TEXT NOT NULL,    -- as the run's own folder gives it
    gone       INTEGER NOT NULL, -- covey has never seen that folder
    renamed    INTEGER NOT NULL  -- the project is not named as the repository is
) STRICT, WITHOUT ROWID;
CREATE INDEX checkouts_by_rank ON checkouts (repository, gone, renamed, length(project), project);

-- The readers of format 1 left out surcharges, bills and repositories, and got some calls and titles wrong.
-- Each source that still exists is read again, and corrects what it gave.
UPDATE sources SET stamp = 0, position = NULL, skips = NULL;
