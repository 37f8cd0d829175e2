package v1

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/database"
	"covey/internal/harness/opencode/common/history"
	"covey/internal/harness/opencode/common/record"
)

// Before its database, OpenCode kept a JSON file for each session, message and
// part, in one of two layouts below its data folder:
//
//	storage/session/PROJECT/SESSION.json    project/NAME/storage/session/info/SESSION.json
//	storage/message/SESSION/MESSAGE.json    project/NAME/storage/session/message/SESSION/MESSAGE.json
//	storage/part/MESSAGE/PART.json          project/NAME/storage/session/part/SESSION/MESSAGE/PART.json
//
// The folders of parts are too many to watch. A part is read when its message,
// or the one after it, is written.
var (
	storageFolder = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(storage(/(session|message)(/[^/]+)?)?|project(/[^/]+(/storage(/session(/info|/message(/[^/]+)?)?)?)?)?)$`)
	})
	// Each of these captures the root of a layout and a session's id.
	storageFiles = sync.OnceValue(func() []*regexp.Regexp {
		return []*regexp.Regexp{
			regexp.MustCompile(`^(storage|project/[^/]+/storage/session)/message/([^/]+)/[^/]+\.json$`),
			regexp.MustCompile(`^(storage)/session/[^/]+/([^/]+)\.json$`),
			regexp.MustCompile(`^(project/[^/]+/storage/session)/info/([^/]+)\.json$`),
		}
	})
)

// below returns a path from the data folder on.
func below(data, path string) string { return strings.TrimPrefix(path, data+"/") }

func storageSourceOf(data, file string) string {
	for _, pattern := range storageFiles() {
		if match := pattern.FindStringSubmatch(below(data, file)); match != nil {
			return filepath.Join(data, match[1], "message", match[2])
		}
	}
	return ""
}

// storedSession is a session in the JSON storage.
type storedSession struct {
	id string
	// root holds the folders message and part.
	root       string
	perProject bool
}

func storedSessionAt(source string) (storedSession, bool) {
	root := filepath.Dir(filepath.Dir(source))
	s := storedSession{id: filepath.Base(source), root: root, perProject: strings.HasSuffix(root, "/storage/session")}
	return s, filepath.Base(filepath.Dir(source)) == "message" && (s.perProject || filepath.Base(root) == "storage")
}

func (s storedSession) messageFolder() string { return filepath.Join(s.root, "message", s.id) }

func (s storedSession) partFolder(messageID string) string {
	if s.perProject {
		return filepath.Join(s.root, "part", s.id, messageID)
	}
	return filepath.Join(s.root, "part", messageID)
}

// sessionFile returns the file of any session of the same storage, if there is one.
func (s storedSession) sessionFile(id string) (document, bool) {
	folders := []string{filepath.Join(s.root, "info")}
	if !s.perProject {
		projects, _ := os.ReadDir(filepath.Join(s.root, "session")) // without them, there is no file
		folders = nil
		for _, project := range projects {
			folders = append(folders, filepath.Join(s.root, "session", project.Name()))
		}
	}
	for _, folder := range folders {
		if r, found := readDocument(folder, filepath.Base(id)); found {
			return r, true
		}
	}
	return document{}, false
}

// storagePosition is how far a stored session has been read.
type storagePosition struct {
	// Final counts the first messages, whose files have the checksum Head. They are not read again.
	Final int `json:"Settled"`
	Head  uint32
	// All is the checksum of the session's file, of the messages' files, and of the parts of those that are not final.
	All uint32
}

func (s storedSession) read(ctx context.Context, position []byte, emit func(harness.Chunk) error) error {
	sessionFile, hasFile := s.sessionFile(s.id)
	files, err := jsonFiles(s.messageFolder())
	if err != nil && (!hasFile || !errors.Is(err, fs.ErrNotExist)) {
		return err
	}
	if len(files) == 0 || s.isMigrated(ctx, len(files)) {
		return nil
	}
	var at storagePosition
	out := history.NewChunker(&at, emit)
	session, problem := sessionFile.session()
	if hasFile && problem != "" {
		out.Skip(harness.Skip{Reason: "session: " + problem, Where: s.id})
	}
	// If the session's file comes last, as in a copy that is under way, all is read again.
	origin := record.Checksum(0, fmt.Sprint(session.Created))
	isValid := json.Unmarshal(position, &at) == nil && at.Final >= 0 && at.Final <= len(files)
	if !isValid || at.Head != checksumFiles(origin, files[:at.Final]) {
		at = storagePosition{Head: origin}
	}
	// The last call may have a prompt waiting behind it.
	final := max(len(files)-2, 0)
	all := checksumFiles(record.Checksum(0, sessionFile.Data), files)
	for _, file := range files[final:] {
		parts, _ := jsonFiles(s.partFolder(file.id)) // load reports what is wrong with it
		all = checksumFiles(all, parts)
	}
	if all == at.All {
		return nil
	}

	messages := s.messages(files)
	at.All = 0
	err = out.Add(ctx, conversation{s.withRoot(session), messages}, session.Version, messages.ids[at.Final:], func(history.Entry) {
		if at.Final < final {
			at.Head = record.Checksum(at.Head, files[at.Final].stamp)
			at.Final++
		}
	})
	if err != nil {
		return err
	}
	at.All = all
	return out.Flush()
}

// isMigrated reports whether the database has taken over the session. OpenCode
// leaves the files behind, and they go stale.
func (s storedSession) isMigrated(ctx context.Context, messages int) bool {
	data := filepath.Dir(s.root)
	if s.perProject {
		data = filepath.Join(s.root, "../../../..")
	}
	var rows int
	err := database.Use(filepath.Join(data, common.DefaultDatabase), func(db *database.DB) (err error) {
		rows, err = database.First(database.Column[int](ctx, db, `SELECT count(*) FROM message WHERE session_id = ?`, s.id))
		return err
	})
	return err == nil && rows >= messages
}

// session decodes a session's file.
func (d document) session() (s history.Session, problem string) {
	var file struct {
		ParentID, Title, Directory, Version string
		Time                                struct{ Created record.Millis }
	}
	problem = d.Problem
	if problem == "" && json.Unmarshal(d.Data, &file) != nil {
		problem = history.Damaged
	}
	return history.Session{ParentID: file.ParentID, Title: file.Title, Directory: file.Directory, Version: file.Version, Created: file.Time.Created}, problem
}

func (s storedSession) withRoot(session history.Session) history.Session {
	session.ID = s.id
	_ = session.FindRoot(func(id string) (string, error) { // which never fails
		file, _ := s.sessionFile(id)
		parent, _ := file.session()
		return parent.ParentID, nil
	})
	return session
}
