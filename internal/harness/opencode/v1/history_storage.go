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
		if r, found := readRecord(folder, filepath.Base(id)); found {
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
	out := chunker{emit: emit, position: &at}
	var session sessionRecord
	if problem := sessionFile.decode(&session); hasFile && problem != "" {
		out.chunk.Skips = []harness.Skip{{Reason: "session: " + problem, Where: s.id}}
	}
	// If the session's file comes last, as in a copy that is under way, all is read again.
	origin := record.Checksum(0, fmt.Sprint(session.Time.Created))
	isValid := json.Unmarshal(position, &at) == nil && at.Final >= 0 && at.Final <= len(files)
	if !isValid || at.Head != checksumFiles(origin, files[:at.Final]) {
		at = storagePosition{Head: origin}
	}
	// The last call may have a prompt waiting behind it.
	final := max(len(files)-2, 0)
	all := checksumFiles(record.Checksum(0, sessionFile.data), files)
	for _, file := range files[final:] {
		parts, _ := jsonFiles(s.partFolder(file.id)) // load reports what is wrong with it
		all = checksumFiles(all, parts)
	}
	if all == at.All {
		return nil
	}

	c := s.conversation(ctx, session, files)
	at.All = 0
	err = out.add(c, c.messages[at.Final:], func(entry) {
		if at.Final < final {
			at.Head = record.Checksum(at.Head, files[at.Final].stamp)
			at.Final++
		}
	})
	if err != nil {
		return err
	}
	at.All = all
	return out.flush()
}

// isMigrated reports whether the database has taken over the session. OpenCode
// leaves the files behind, and they go stale.
func (s storedSession) isMigrated(ctx context.Context, messages int) bool {
	data := filepath.Dir(s.root)
	if s.perProject {
		data = filepath.Join(s.root, "../../../..")
	}
	var rows int
	err := withDatabase(filepath.Join(data, common.DefaultDatabase), func(db *database) (err error) {
		rows, err = first(column[int](ctx, db, `SELECT count(*) FROM message WHERE session_id = ?`, s.id))
		return err
	})
	return err == nil && rows >= messages
}

func (s storedSession) conversation(ctx context.Context, session sessionRecord, files []jsonFile) conversation {
	session.ID = s.id
	c := conversation{sessionRecord: session, load: func(id string) (records, error) { return s.records(id), ctx.Err() }}
	c.root, _ = rootOf(&c.sessionRecord, func(id string) (string, error) { // which never fails
		var parent sessionRecord
		file, _ := s.sessionFile(id)
		file.decode(&parent)
		return parent.ParentID, nil
	})
	for _, file := range files {
		c.messages = append(c.messages, file.id)
	}
	return c
}

func (s storedSession) records(messageID string) records {
	message, found := readRecord(s.messageFolder(), messageID)
	if !found {
		return nil
	}
	rs := records{message}
	parts, err := jsonFiles(s.partFolder(messageID))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return append(rs, document{id: messageID, problem: unreadable})
	}
	for _, file := range parts {
		if r, found := readRecord(s.partFolder(messageID), file.id); found {
			rs = append(rs, r)
		}
	}
	return rs
}

const unreadable = "unreadable"

func readRecord(folder, id string) (r document, found bool) {
	path := filepath.Join(folder, id+".json")
	info, err := os.Stat(path)
	switch {
	case err != nil || !info.Mode().IsRegular():
		return document{id: id, problem: unreadable}, errors.Is(err, fs.ErrPermission)
	case info.Size() > maxRecordSize:
		return document{id: id, problem: tooLarge}, true
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return document{id: id, problem: unreadable}, true
	}
	content := strings.TrimPrefix(string(data), "\uFEFF")
	return document{id: id, data: content, created: record.Millis(info.ModTime().UnixMilli())}, true
}

type jsonFile struct {
	id string
	// stamp changes when the file does.
	stamp string
}

// jsonFiles lists a folder by id, which is the order of creation.
func jsonFiles(folder string) (files []jsonFile, err error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		id, isJSON := strings.CutSuffix(entry.Name(), ".json")
		if info, err := entry.Info(); err == nil && isJSON && !strings.HasPrefix(id, ".") {
			files = append(files, jsonFile{id, fmt.Sprint(id, " ", info.Size(), info.ModTime().UnixNano())})
		}
	}
	return files, err
}

func checksumFiles(sum uint32, files []jsonFile) uint32 {
	for _, file := range files {
		sum = record.Checksum(sum, file.stamp)
	}
	return sum
}
