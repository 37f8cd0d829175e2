package store

import (
	"context"
	"database/sql"
	"errors"

	"covey/internal/model"
)

// Source is how far a file or database has been read.
type Source struct {
	Path, Harness string
	// Stamp stands for the state of its files when it was last read to its end.
	Stamp, Size int64
	Version     string
	// Problem is why it could not be read.
	Problem  string
	Skips    []model.Skipped
	Position []byte
}

const sourceSummary = `path, harness, stamp, size, version, problem, skips`

func summaryFields(s *Source) []any {
	return []any{&s.Path, &s.Harness, &s.Stamp, &s.Size, &s.Version, &s.Problem, jsonColumn{&s.Skips}}
}

var replaceSource = insertInto(`REPLACE INTO sources`, sourceSummary+`, position`)

// PutSource stores how far a source has been read, after all that was read from it.
func (tx *Tx) PutSource(source Source) {
	if tx.readsOnlyPruned() {
		source.Position, source.Skips = nil, nil
	}
	tx.prunedSource = ""
	tx.exec(replaceSource, append(summaryFields(&source), source.Position)...)
}

// Source returns how far a source has been read, which may be not at all.
func (s *Store) Source(ctx context.Context, path string) (Source, error) {
	source := Source{Path: path}
	err := s.reader.QueryRowContext(ctx, `SELECT `+sourceSummary+`, position FROM sources WHERE path = ?`, path).
		Scan(append(summaryFields(&source), &source.Position)...)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return source, err
}

// EachSource visits all sources in order of path, without their positions.
func (s *Store) EachSource(ctx context.Context, visit func(Source)) error {
	return s.eachSource(ctx, visit, `true`)
}

// EachSourceWithSkips is like EachSource, for those that have skips or a problem.
func (s *Store) EachSourceWithSkips(ctx context.Context, visit func(Source)) error {
	return s.eachSource(ctx, visit, `skips NOTNULL OR problem != ''`)
}

func (s *Store) eachSource(ctx context.Context, visit func(Source), condition string) error {
	var source Source
	return each(ctx, s.reader, summaryFields(&source), func() { visit(source) }, `SELECT `+sourceSummary+` FROM sources WHERE `+condition+` ORDER BY path`)
}
