package config

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/safefile"
	"covey/internal/text"
)

// maxFileSize keeps a cloned repository from filling the daemon's memory.
const maxFileSize = 1 << 20

// layer is what the files of one owner, the user or a project, have in common.
type layer struct {
	harnesses []harness.Harness
	// added are the harnesses of the user's file, once that key has been read.
	added harness.Commands
	// user is what a project's keys are measured against. It is nil in the user's layer.
	user    *Settings
	trusted map[string]string
	drafts  map[string][]byte
}

// source is one settings or agent file, while it is being applied.
type source struct {
	layer layer
	model.ProjectFile
	content  string
	warnings []string
	// references are the agent names that the file uses, to check once all agents are known.
	references []reference
	// entries become those of the settingsFile. An agent file has none.
	entries map[string]entry
}

func (l layer) isProject() bool { return l.user != nil }

// open reads a file. It returns nil and no error if there is none.
func (l layer) open(path string) (*source, error) {
	data, err := l.read(path)
	if isAbsent(err) {
		return nil, nil
	}
	if err != nil {
		return nil, model.Invalid("%s: %v", path, safefile.Cause(err)).WithFix("Make it a readable text file, or remove it.")
	}
	content, err := text.Decode(data)
	if err != nil {
		return nil, model.Invalid("%s: %v", path, err).WithFix("Save the file as UTF-8.")
	}
	hash := hashOf(data)
	file := model.ProjectFile{Path: path, Hash: hash, Trusted: l.trusted[path] == hash, Grants: []string{}}
	return &source{layer: l, ProjectFile: file, content: content}, nil
}

func (l layer) read(path string) ([]byte, error) {
	if draft, ok := l.drafts[path]; ok {
		return draft, nil
	}
	return safefile.Read(path, maxFileSize)
}

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// requireTrust records that a key needs the user's trust, and reports whether it has it.
func (s *source) requireTrust(position, key, effect string) bool {
	s.Grants = append(s.Grants, key)
	if !s.Trusted {
		s.warn("%s: ignored %s, which %s. Run `covey trust` to apply it.", position, key, effect)
	}
	return s.Trusted
}

func (s *source) warn(format string, args ...any) {
	s.warnings = append(s.warnings, fmt.Sprintf(format, args...))
}

// fork returns a source for a part of the file whose warnings, grants and
// references the caller may keep or drop.
func (s *source) fork() *source {
	forked := &source{layer: s.layer, ProjectFile: s.ProjectFile, content: s.content}
	forked.Grants = nil
	return forked
}
