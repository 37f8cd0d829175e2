// Package history reads conversations from OpenCode's database.
//
// Each version keeps them in tables of its own, and an upgraded database has those of both. This
// package finds what has changed in such tables, and leaves it to a Layout to say what their rows mean.
package history

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/database"
	"covey/internal/model"
)

// Historian reads databases in some layouts, in their order.
type Historian []Layout

var _ harness.Historian = Historian(nil)

// Info implements harness.Harness.
func (Historian) Info() harness.Info { return common.Info() }

// HistoryFolders implements harness.Historian. The data folder comes first.
func (Historian) HistoryFolders(env model.Env) []harness.Folder {
	data, chosen := common.DataFolder(env), common.DatabasePath(env)
	folder := func(path string, wanted func(file string) bool) harness.Folder {
		return harness.Folder{
			Path:     path,
			Enter:    func(string) bool { return false },
			SourceOf: func(file string) string { return databaseOf(file, wanted) },
		}
	}
	isChosen := func(file string) bool { return file == chosen }
	folders := []harness.Folder{folder(data, func(file string) bool { return isChosen(file) || hasDatabaseName(file) })}
	if dir := filepath.Dir(chosen); dir != data {
		folders = append(folders, folder(dir, isChosen))
	}
	return folders
}

// hasDatabaseName matches opencode.db, and the opencode-CHANNEL.db of other release channels.
func hasDatabaseName(file string) bool {
	name, ok := strings.CutSuffix(filepath.Base(file), ".db")
	return ok && (name == common.Name || strings.HasPrefix(name, common.Name+"-"))
}

// databaseOf returns the wanted database that a file is, or is the log of.
func databaseOf(file string, wanted func(string) bool) string {
	if database := strings.TrimSuffix(file, "-wal"); wanted(database) {
		return database
	}
	return ""
}

// Read implements harness.Historian.
func (h Historian) Read(ctx context.Context, path string, position []byte, emit func(harness.Chunk) error) error {
	return h.read(ctx, path, position, emit, true)
}

// Skim implements harness.Skimmer.
func (h Historian) Skim(ctx context.Context, path string, position []byte, emit func(harness.Chunk) error) error {
	return h.read(ctx, path, position, emit, false)
}

func (h Historian) read(ctx context.Context, path string, position []byte, emit func(harness.Chunk) error, isThorough bool) error {
	return database.Use(path, func(db *database.DB) error {
		schema, err := db.Schema(ctx)
		if err != nil {
			return err
		}
		layouts, all := h.layoutsIn(schema), parsePositions(position, h)
		for _, l := range layouts {
			all.add(l)
		}
		before, _ := json.Marshal(all) // plain data
		out := NewChunker(all, func(chunk harness.Chunk) error {
			if err := db.CheckUnchanged(); err != nil {
				return err
			}
			position = chunk.Position // for a second try
			return emit(chunk)
		})
		for _, l := range layouts {
			r := reader{source{l, db, schema}, all[l.Messages], out}
			if err := r.read(ctx, isThorough); err != nil {
				return err
			}
		}
		if after, _ := json.Marshal(all); out.weight > 0 || !bytes.Equal(before, after) {
			err = out.Flush()
		}
		if err != nil || !isThorough {
			return err
		}
		return checkLayout(ctx, db, schema, layouts)
	})
}

func (h Historian) layoutsIn(schema database.Schema) []Layout {
	return slices.DeleteFunc(slices.Clone(h), func(l Layout) bool { return !schema.Has(l.names()...) })
}

// Texts implements harness.Historian.
func (h Historian) Texts(ctx context.Context, path, key string, want func(stepID string) bool) (map[string]model.StepText, error) {
	all := map[string]model.StepText{}
	err := database.Use(path, func(db *database.DB) error {
		schema, err := db.Schema(ctx)
		if err != nil {
			return err
		}
		for _, l := range h.layoutsIn(schema) {
			stored, err := source{l, db, schema}.stored(ctx, key)
			if err != nil {
				return err
			}
			texts, err := l.Open(stored).Texts(ctx, want)
			if err != nil {
				return err
			}
			maps.Copy(all, texts)
		}
		return nil
	})
	return all, err
}
