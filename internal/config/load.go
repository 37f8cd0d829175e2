package config

import (
	"path/filepath"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/sys/safefile"
)

const fileName = "covey.json"

// ProjectFile is where a project's folder has its settings.
const ProjectFile = ".covey/" + fileName

// Loader loads settings. It caches nothing, so an edit holds from the next load.
type Loader struct {
	// Harnesses are the built-in ones. Where two have an agent file
	// of the same name, the first wins.
	Harnesses []harness.Harness
	// Trusted maps the path of a project's file to the hash that the user trusts.
	Trusted map[string]string

	// drafts stand in for files, by path, to try an edit before it is written.
	drafts map[string][]byte
}

// Load returns the settings that hold in dir, or the user's alone if dir is
// empty. Its errors are of type *model.Error.
func (l Loader) Load(env model.Env, dir string) (*Settings, error) {
	folders := foldersOf(dir)
	userFiles, projectFiles := l.agentFiles(env, folders)

	s := defaults()
	user := layer{harnesses: l.Harnesses, drafts: l.drafts}
	s.applyAgentFiles(user, userFiles)
	if err := s.applyFirst(&s.userFile, user, UserFile(env)); err != nil {
		return nil, err
	}
	s.UserGuard = s.Guard

	project := layer{harnesses: user.harnesses, added: s.Harnesses, user: s.snapshot(), trusted: l.Trusted, drafts: l.drafts}
	s.applyAgentFiles(project, projectFiles)
	if err := s.applyFirst(&s.projectFile, project, projectPaths(folders)...); err != nil {
		return nil, err
	}
	s.warnOfBrokenReferences(&s.userFile)
	s.warnOfBrokenReferences(&s.projectFile)
	return s, nil
}

func foldersOf(dir string) []string {
	if dir == "" {
		return nil
	}
	return projectFolders(safefile.RealPath(dir))
}

// UserFile returns the path of the user's settings. It is empty without a HOME: a relative path would name a file that nobody chose.
func UserFile(env model.Env) string {
	if path := filepath.Join(env.Folder("XDG_CONFIG_HOME", ".config"), "covey", fileName); filepath.IsAbs(path) {
		return path
	}
	return ""
}

func projectPaths(folders []string) []string {
	paths := make([]string, len(folders))
	for i, folder := range folders {
		paths[i] = filepath.Join(folder, ProjectFile)
	}
	return paths
}

// applyFirst merges the first settings file that exists into s, and records it in file.
// If none exists, it records the last path.
func (s *Settings) applyFirst(file *settingsFile, l layer, paths ...string) error {
	for _, path := range paths {
		src, err := l.open(path)
		if err != nil {
			return err
		}
		if src != nil {
			err := s.apply(src)
			*file = settingsFile{src.ProjectFile, src.entries, src.references, s.missingNames(src.references)}
			return err
		}
		file.Path = path
		file.Hash = absentVersion
	}
	return nil
}

func (s *Settings) apply(src *source) error {
	root, err := parse(src)
	if err != nil {
		return err
	}
	src.entries = map[string]entry{}
	if err := settingsSpec().decode(root, s); err != nil {
		return err
	}
	s.Warnings = append(s.Warnings, src.warnings...)
	s.addProjectFile(src)
	return s.checkFallbacks(src.references)
}

// addProjectFile adds a project's file to those that the user may trust.
func (s *Settings) addProjectFile(src *source) {
	if src.layer.isProject() {
		s.ProjectFiles = append(s.ProjectFiles, src.ProjectFile)
	}
}
