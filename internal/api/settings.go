package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/text"
)

func (s *Server) settingsRoutes(api huma.API) {
	route(api, http.MethodGet, "/projects", "listProjects", "List the projects, the caller's first and then the latest", s.listProjects)
	route(api, http.MethodGet, "/trust", "listProjectFiles", "List the project's settings and agent files", s.listProjectFiles)
	route(api, http.MethodPost, "/trust", "trust", "Trust the project's files as they are", refuseWorkers("trust files", s.setTrust(true)))
	route(api, http.MethodDelete, "/trust", "distrust", "Stop trusting the project's files", refuseWorkers("change trust", s.setTrust(false)))
}

// InProject is the part of a query that says whose settings are meant.
type InProject struct {
	Project string `query:"project" doc:"A project's absolute path. By default the caller's directory."`
}

// dir returns the directory whose settings a request is about.
func (in InProject) dir(ctx context.Context) (string, error) {
	if in.Project == "" {
		return callerOf(ctx).dir(), nil
	}
	if !isFolder(in.Project) {
		return "", model.Invalid("%q is not the absolute path of a folder", in.Project).WithFix("Choose a project that exists.").At("project")
	}
	return filepath.Clean(in.Project), nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() && filepath.IsAbs(path)
}

func (s *Server) settingsIn(ctx context.Context, in InProject) (*config.Settings, error) {
	dir, err := in.dir(ctx)
	if err != nil {
		return nil, err
	}
	c := callerOf(ctx)
	if c.web != nil {
		c.web.watch(dir) // first, so that the repair of a broken file is reported too
	}
	return s.Settings(ctx, c.env, dir)
}

// startSettings completes the environment and the directory of a request to start work, and reads the settings there.
func (s *Server) startSettings(ctx context.Context, env *model.Env, dir *string) (*config.Settings, error) {
	if err := callerOf(ctx).fillDefaults(env, dir); err != nil {
		return nil, err
	}
	return s.Settings(ctx, *env, *dir)
}

type projectsInput struct {
	All bool `query:"all" doc:"Include those whose folders are gone, and those of hosts."`
}

func (s *Server) listProjects(ctx context.Context, in *projectsInput) ([]model.Project, error) {
	paths, err := s.Store.Projects(ctx)
	current := config.ProjectRoot(callerOf(ctx).dir())
	paths = slices.DeleteFunc(paths, func(path string) bool { return path == current || path == "" })
	if current != "" {
		paths = slices.Insert(paths, 0, current)
	}
	projects := []model.Project{}
	for _, path := range paths {
		if isGone := !isFolder(path); in.All || !isGone {
			projects = append(projects, model.Project{Path: path, Current: path == current, Gone: isGone})
		}
	}
	ofHosts, hostsErr := s.Store.HostProjects(ctx)
	for _, project := range ofHosts {
		if in.All && !slices.Contains(paths, project.Path) {
			project.Gone = true
			projects, paths = append(projects, project), append(paths, project.Path)
		}
	}
	names := text.FolderNames(paths)
	for i, project := range projects {
		projects[i].Name = names[project.Path]
	}
	return projects, cmp.Or(err, hostsErr)
}

func (s *Server) listProjectFiles(ctx context.Context, in *InProject) ([]model.ProjectFile, error) {
	settings, err := s.settingsIn(ctx, *in)
	if err != nil {
		return nil, err
	}
	return append([]model.ProjectFile{}, settings.ProjectFiles...), nil
}

func (s *Server) setTrust(trusted bool) func(context.Context, *InProject) ([]model.ProjectFile, error) {
	return func(ctx context.Context, in *InProject) ([]model.ProjectFile, error) {
		if err := s.refuseAgents(ctx, "change trust"); err != nil {
			return nil, err
		}
		files, err := s.listProjectFiles(ctx, in)
		if err != nil {
			return nil, err
		}
		err = s.Store.Write(ctx, func(tx *store.Tx) {
			for i, file := range files {
				files[i].Trusted = trusted
				detail := "trusted " + file.Path
				if trusted {
					tx.Trust(file.Path, file.Hash)
				} else {
					tx.Distrust(file.Path)
					detail = "no longer " + detail
				}
				if file.Trusted != trusted {
					tx.Audit(model.AuditEntry{Time: time.Now(), Action: model.ActionTrust, Detail: detail})
				}
			}
		})
		return files, errors.Join(err, s.applyRules(ctx))
	}
}
