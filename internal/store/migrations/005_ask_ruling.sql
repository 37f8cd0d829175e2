-- +goose Up
ALTER TABLE asks ADD COLUMN ruling TEXT; -- JSON
