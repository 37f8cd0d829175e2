package v1

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/model"
)

// A source is a database, or the folder of one session's messages in the JSON
// storage that came before. Both yield conversations.

var _ harness.Historian = (*Harness)(nil)

// HistoryFolders implements harness.Historian.
func (*Harness) HistoryFolders(env model.Env) []harness.Folder {
	data, chosen := common.DataFolder(env), common.DatabasePath(env)
	isChosen := func(file string) bool { return file == chosen }
	folders := []harness.Folder{{
		Path:  data,
		Enter: func(dir string) bool { return storageFolder().MatchString(below(data, dir)) },
		SourceOf: func(file string) string {
			if filepath.Dir(file) != data {
				return storageSourceOf(data, file)
			}
			return databaseOf(file, func(file string) bool { return isChosen(file) || hasDatabaseName(file) })
		},
	}}
	if dir := filepath.Dir(chosen); dir != data {
		folders = append(folders, harness.Folder{
			Path:     dir,
			Enter:    func(string) bool { return false },
			SourceOf: func(file string) string { return databaseOf(file, isChosen) },
		})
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
func (*Harness) Read(ctx context.Context, source string, position []byte, emit func(harness.Chunk) error) error {
	if stored, ok := storedSessionAt(source); ok {
		return stored.read(ctx, position, emit)
	}
	return withDatabase(source, func(db *database) error {
		tables, err := db.schema(ctx)
		if err == nil && tables.hasKnownTables() {
			err = db.read(ctx, position, func(chunk harness.Chunk) error {
				if err := db.checkUnchanged(); err != nil {
					return err
				}
				position = chunk.Position // for a second try
				return emit(chunk)
			})
		}
		if err != nil {
			return err
		}
		return db.checkLayout(ctx, tables)
	})
}

// Texts implements harness.Historian.
func (*Harness) Texts(ctx context.Context, source, key string, want func(stepID string) bool) (texts map[string]model.StepText, err error) {
	if stored, ok := storedSessionAt(source); ok {
		files, err := jsonFiles(source)
		if err != nil {
			return nil, err
		}
		return stored.conversation(ctx, sessionRecord{}, files).texts(want)
	}
	err = withDatabase(source, func(db *database) error {
		if tables, err := db.schema(ctx); err != nil || !tables.hasKnownTables() {
			return err
		}
		c, err := db.messagesWithParts(ctx, key, want)
		if err == nil {
			texts, err = c.texts(want)
		}
		return err
	})
	return texts, err
}

// chunkWeight is the number of messages, calls and steps at which a chunk is full.
const chunkWeight = 2000

// chunker gathers what is new in a source, and emits it with the position that it leads to.
type chunker struct {
	emit func(harness.Chunk) error
	// position points to the reader's position, which it keeps up with what it adds.
	position any
	chunk    harness.Chunk
	weight   int
}

func (c *chunker) flush() error {
	position, err := json.Marshal(c.position)
	if err != nil {
		return err
	}
	chunk := c.chunk
	chunk.Position = position
	c.chunk, c.weight = harness.Chunk{}, 0
	return c.emit(chunk)
}

// add reports a session as it stands, and those of its messages that have
// changed. It calls added after each of them, before any chunk that holds it.
func (c *chunker) add(from conversation, changed []string, added func(entry)) error {
	summary, err := from.summary(changed)
	if err != nil || len(from.messages) == 0 {
		return err
	}
	c.chunk.Sessions = append(c.chunk.Sessions, summary)
	c.weight++
	for _, id := range changed {
		if c.weight >= chunkWeight {
			if err := c.flush(); err != nil {
				return err
			}
			c.chunk.Sessions = append(c.chunk.Sessions, summary)
		}
		e, err := from.entry(id)
		if err != nil {
			return err
		}
		s, calls, steps := &c.chunk.Sessions[len(c.chunk.Sessions)-1], e.calls(), e.steps()
		s.Calls, s.Steps = append(s.Calls, calls...), append(s.Steps, steps...)
		c.chunk.Links = append(c.chunk.Links, e.links()...)
		c.chunk.Skips = append(c.chunk.Skips, e.skips...)
		if c.chunk.Version == "" {
			c.chunk.Version = from.Version
		}
		c.weight += 1 + len(calls) + len(steps)
		added(e)
	}
	return nil
}
