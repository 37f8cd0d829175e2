package config

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"covey/internal/model"
)

// Fingerprint returns a string that changes whenever a file that Load would read does. It only stats them.
func (l Loader) Fingerprint(env model.Env, dir string) string {
	folders := foldersOf(dir)
	paths := append(projectPaths(folders), UserFile(env))
	user, project := l.agentFiles(env, folders)
	for _, file := range slices.Concat(user, project) {
		paths = append(paths, file.path)
	}
	var fingerprint strings.Builder
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(&fingerprint, path, info.Size(), info.Mode(), info.ModTime().UnixNano())
		}
	}
	return fingerprint.String()
}

// UserFileTime returns when the user's covey.json was last written, or zero if there is none.
func UserFileTime(env model.Env) time.Time {
	info, err := os.Stat(UserFile(env))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
