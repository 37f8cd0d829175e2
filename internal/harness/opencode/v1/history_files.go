package v1

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"covey/internal/harness/opencode/common/history"
	"covey/internal/harness/opencode/common/record"
	"covey/internal/sys/safefile"
)

// messageFiles are a session's messages in the JSON storage.
type messageFiles struct {
	storedSession
	// ids has the oldest first.
	ids []string
}

func (s storedSession) messages(files []jsonFile) messageFiles {
	m := messageFiles{storedSession: s}
	for _, file := range files {
		m.ids = append(m.ids, file.id)
	}
	return m
}

func (m messageFiles) oldestFirst(context.Context) iter.Seq2[string, error] {
	return infallible(slices.All(m.ids))
}

func (m messageFiles) newestFirst(context.Context) iter.Seq2[string, error] {
	return infallible(slices.Backward(m.ids))
}

func infallible(ids iter.Seq2[int, string]) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		ids(func(_ int, id string) bool { return yield(id, nil) })
	}
}

func (m messageFiles) withParts(context.Context, func(string) bool) ([]string, error) {
	return m.ids, nil
}

func (m messageFiles) load(ctx context.Context, ids []string, visit func(string, documents)) error {
	for _, id := range ids {
		if err := ctx.Err(); err != nil {
			return err
		}
		visit(id, m.documents(id))
	}
	return nil
}

func (s storedSession) documents(messageID string) documents {
	message, found := readDocument(s.messageFolder(), messageID)
	if !found {
		return nil
	}
	rs := documents{message}
	parts, err := jsonFiles(s.partFolder(messageID))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return append(rs, missing(messageID, unreadable))
	}
	for _, file := range parts {
		if r, found := readDocument(s.partFolder(messageID), file.id); found {
			rs = append(rs, r)
		}
	}
	return rs
}

const unreadable = "unreadable"

// missing stands for a file that could not be read.
func missing(id, problem string) document {
	return document{Document: history.Document{Problem: problem}, id: id}
}

func readDocument(folder, id string) (r document, found bool) {
	path := filepath.Join(folder, id+".json")
	info, err := os.Stat(path)
	switch {
	case err != nil || !info.Mode().IsRegular():
		return missing(id, unreadable), errors.Is(err, fs.ErrPermission)
	case info.Size() > history.MaxDocumentSize:
		return missing(id, history.TooLarge), true
	}
	data, err := safefile.Read(path, safefile.MaxForeignSize)
	if err != nil {
		return missing(id, unreadable), true
	}
	content := history.Document{Data: bytes.TrimPrefix(data, []byte("\uFEFF"))}
	return document{Document: content, id: id, created: record.Millis(info.ModTime().UnixMilli())}, true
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
