package history

import (
	"context"
	"regexp"
	"sync"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common/database"
	"covey/internal/harness/opencode/common/record"
)

// Session is a session's row. For messages that have lost theirs, it has only the id.
type Session struct {
	ID, ParentID string
	// RootID is the top of the session's tree, or "" for the top itself.
	RootID                    string
	Title, Directory, Version string
	Created, Updated          record.Millis
}

// FindRoot follows the session's parents to the top. Parents that go round in a circle count as none.
func (s *Session) FindRoot(parentOf func(id string) (string, error)) (err error) {
	seen := map[string]bool{s.ID: true}
	for id := s.ParentID; id != "" && err == nil; id, err = parentOf(id) {
		if seen[id] {
			s.ParentID, s.RootID = "", ""
			return nil
		}
		s.RootID, seen[id] = id, true
	}
	return err
}

// Inherits reports whether a message of that time is a fork's copy of one of its source.
func (s Session) Inherits(created record.Millis) bool { return created != 0 && created < s.Created }

var (
	defaultTitle = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:(?:New|Child) session - \d{4}-\d\d-\d\dT[\d:.]+Z)?( \(fork #\d+\))?$`)
	})
	subagentSuffix = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(` \(@.+ subagent\)$`)
	})
)

// Describe returns what the row says of the session. One that has no title of its own gets its first prompt.
func (s Session) Describe(firstPrompt func() (string, error)) (harness.Session, error) {
	described := harness.Session{
		Ref: record.Ref(s.ID), Parent: record.Ref(s.ParentID), Root: record.Ref(s.RootID),
		Title: harness.Label(subagentSuffix().ReplaceAllString(s.Title, "")), Cwd: s.Directory, CreatedAt: s.Created.Time(),
	}
	match := defaultTitle().FindStringSubmatch(s.Title)
	if match == nil {
		return described, nil
	}
	prompt, err := firstPrompt()
	if prompt != "" {
		described.Title = harness.Label(prompt) + match[1]
	}
	return described, err
}

// source is a layout in an open database.
type source struct {
	Layout
	db     *database.DB
	schema database.Schema
}

func (s source) session(ctx context.Context, id string) (Session, error) {
	row, err := database.First(database.Query(ctx, s.db,
		func(s *Session) []any {
			return []any{&s.ParentID, &s.Title, &s.Directory, &s.Version, &s.Created, &s.Updated}
		},
		s.sql(`SELECT ifnull(parent_id, ''), ifnull(title, ''), ifnull(directory, ''), ifnull(version, ''),
			ifnull(CAST(time_created AS INTEGER), 0), ifnull(CAST(time_updated AS INTEGER), 0)
		FROM {sessions} WHERE id = ?`), id))
	row.ID = id
	return row, err
}

func (s source) stored(ctx context.Context, id string) (Stored, error) {
	session, err := s.session(ctx, id)
	if err == nil {
		err = session.FindRoot(func(id string) (string, error) {
			parent, err := s.session(ctx, id)
			return parent.ParentID, err
		})
	}
	return Stored{session, s}, err
}

// Stored is a session in an open database.
type Stored struct {
	Session
	source source
}

// DB returns the database.
func (s Stored) DB() *database.DB { return s.source.db }

// Has reports whether the database has some tables.
func (s Stored) Has(tables Tables) bool { return s.source.schema.Has(tables.names()...) }
