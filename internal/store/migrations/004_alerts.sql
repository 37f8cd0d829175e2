-- +goose Up
ALTER TABLE runs ADD COLUMN alert TEXT; -- JSON
CREATE INDEX runs_by_update ON runs (updated_at);
