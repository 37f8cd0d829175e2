package config

import (
	"slices"

	"golang.org/x/sys/unix"

	"covey/internal/model"
)

// absentVersion is the version of a file that is yet to be made.
const absentVersion = "absent"

// settingsFile is a covey.json as it was loaded, or the place for one.
type settingsFile struct {
	model.ProjectFile
	entries    map[string]entry
	references []reference
	// missing holds the names that it uses, and that neither it nor an earlier layer defines.
	missing map[string]bool
}

func (f *settingsFile) isWritable() bool {
	return f.Path != "" && (f.Hash == absentVersion || unix.Access(f.Path, unix.W_OK) == nil)
}

// fileOf returns the file that takes an agent's edits: the project's for the project's agents, and else the user's.
func (s *Settings) fileOf(name string) *settingsFile {
	agent, _ := s.Agent(name)
	if slices.ContainsFunc(s.ProjectFiles, func(file model.ProjectFile) bool { return file.Path == agent.Source }) {
		return &s.projectFile
	}
	return &s.userFile
}

// Definition says where the edits of an agent go.
func (s *Settings) Definition(name string) model.Definition {
	file := s.fileOf(name)
	entry, hasEntry := file.entries[name]
	return model.Definition{File: file.Path, Version: file.Hash, Editable: file.isWritable(), Removable: hasEntry, Overrides: entry.overrides || !hasEntry}
}
