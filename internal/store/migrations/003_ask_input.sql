-- +goose Up
ALTER TABLE asks ADD COLUMN input TEXT; -- JSON
