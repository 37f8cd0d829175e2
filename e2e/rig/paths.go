package rig

import (
	"path/filepath"

	"covey/internal/sys/statedir"
)

// State returns covey's state folder, as Env locates it now.
func (m *Machine) State() statedir.Dir {
	dir, _ := statedir.Find(m.Env) // the machine has a HOME
	return dir
}

// SettingsFile returns the path of the user's covey.json.
func (m *Machine) SettingsFile() string {
	return filepath.Join(m.Home, ".config", "covey", "covey.json")
}

// ClaudeProjects returns the folder of Claude Code's transcripts.
func (m *Machine) ClaudeProjects() string { return filepath.Join(m.Home, ".claude", "projects") }
