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

-- The readers of format 1 left out surcharges and bills, and miscounted some calls.
-- Each source that still exists is read again, and corrects what it gave.
UPDATE sources SET stamp = 0, position = NULL, skips = NULL;
