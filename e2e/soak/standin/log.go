package standin

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"covey/internal/model"
)

// Entry is one thing that a stand-in did. The log of all is the truth that covey is held to.
type Entry struct {
	// Run is empty for a session that covey did not start.
	Run string
	// Prompt is a prompt that it took up.
	Prompt string `json:",omitempty"`
	// Call is the usage of a model call.
	Call model.Tokens `json:",omitzero"`
	// Tool is one of covey's tools that reported success, and Text is what that was to store.
	Tool, Text string `json:",omitempty"`
}

func logPath(home string) string { return filepath.Join(home, "standin.jsonl") }

// ReadLog returns what the stand-ins of a HOME have done, in order.
func ReadLog(home string) (entries []Entry, err error) {
	data, err := os.ReadFile(logPath(home))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for line := range bytes.Lines(data[:bytes.LastIndexByte(data, '\n')+1]) {
		var entry Entry
		err = errors.Join(err, json.Unmarshal(line, &entry))
		entries = append(entries, entry)
	}
	return entries, err
}

// appendLine adds a line of JSON to a file in one write, so that many may share the file.
func appendLine(path string, v any) {
	must(os.MkdirAll(filepath.Dir(path), 0o700))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(err)
	must(errors.Join(json.NewEncoder(file).Encode(v), file.Close()))
}
