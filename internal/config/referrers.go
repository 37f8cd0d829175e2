package config

import (
	"bytes"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"covey/internal/model"
	"covey/internal/sys/safefile"
)

// referrer is a settings file that names an agent.
type referrer struct {
	// dir is where the file holds, and settings are those there: nil if they do not load.
	dir      string
	settings *Settings
	places   []model.AgentReference
}

// References lists where the settings name an agent, which may be gone. For one of the user's, it looks in every known project.
func (e Editor) References(name string) ([]model.AgentReference, error) {
	s, err := e.Loader.Load(e.Env, e.Dir)
	if err != nil {
		return nil, err
	}
	return e.placesNaming(s, name), nil
}

func (e Editor) placesNaming(s *Settings, name string) []model.AgentReference {
	places := append([]model.AgentReference{}, s.fileOf(name).placesOf(name)...)
	for _, r := range e.projectsNaming(s, name) {
		places = append(places, r.places...)
	}
	return places
}

// placesOf lists the file's references to an agent, but for those in its own entry.
func (f *settingsFile) placesOf(name string) (places []model.AgentReference) {
	for _, ref := range f.references {
		if sameName(ref.name, name) && !sameName(ref.holder, name) {
			places = append(places, f.place(ref.at))
		}
	}
	return places
}

func (f *settingsFile) place(at value) model.AgentReference {
	place := model.AgentReference{File: f.Path, Line: at.line(), Key: at.key}
	if !f.isWritable() {
		place.Obstacle = "the file cannot be written"
	}
	return place
}

// projectsNaming returns the projects' files that name an agent of the user's.
func (e Editor) projectsNaming(s *Settings, name string) (referrers []referrer) {
	if s.fileOf(name) != &s.userFile {
		return nil
	}
	for _, path := range e.projectFiles(s) {
		dir := filepath.Dir(filepath.Dir(path))
		content, err := safefile.Read(path, maxFileSize)
		if err != nil {
			continue
		}
		there, err := e.Loader.Load(e.Env, dir)
		if err != nil {
			if bytes.Contains(content, []byte(name)) {
				referrers = append(referrers, referrer{places: []model.AgentReference{{File: path, Obstacle: model.AsError(err).Message}}})
			}
		} else if places := there.projectPlacesOf(name); len(places) > 0 {
			referrers = append(referrers, referrer{dir, there, places})
		}
	}
	return referrers
}

// projectPlacesOf lists where the project's file names or overrides an agent of the user's. There is no such place
// if the project has its own of that name: in an agent file, or in an entry that the user has not trusted.
func (s *Settings) projectPlacesOf(name string) []model.AgentReference {
	file := &s.projectFile
	entry, hasEntry := file.entries[name]
	if s.projectAgentFiles[name] || hasEntry && !file.Trusted {
		return nil
	}
	places := file.placesOf(name)
	if hasEntry {
		places = append(places, file.place(entry.at))
	}
	return places
}

// projectFiles returns the places of the known projects' settings. A trusted file may be in a subfolder.
func (e Editor) projectFiles(here *Settings) []string {
	paths := slices.AppendSeq([]string{here.projectFile.Path}, maps.Keys(e.Loader.Trusted))
	for _, project := range e.Projects {
		paths = append(paths, filepath.Join(safefile.RealPath(project), ProjectFile))
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return !strings.HasSuffix(path, "/"+ProjectFile) })
}
