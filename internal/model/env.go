package model

import (
	"encoding/base64"
	"encoding/json"
	"log/slog"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"
)

// RunVariable names the environment variable that holds a worker's run id.
const RunVariable = "COVEY_RUN"

// UmaskVariable carries a caller's umask, in octal, along with its environment. No worker sees it.
const UmaskVariable = "COVEY_UMASK"

// Env is a process environment, as NAME=value entries. It holds secrets: keep
// it in memory only. Printing or logging it shows no values.
type Env []string

// Get returns a variable's value, or "" if it is not set.
func (e Env) Get(name string) string {
	for _, entry := range slices.Backward(e) {
		if key, value, _ := strings.Cut(entry, "="); key == name {
			return value
		}
	}
	return ""
}

// With returns a copy of e in which a variable has a value.
func (e Env) With(name, value string) Env {
	return append(e.Without(name), name+"="+value)
}

// Without returns a copy of e less some variables. A name that ends in *
// stands for all that start that way.
func (e Env) Without(names ...string) Env {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool { return isOneOf(entry, names) })
}

// gitLocationVariables would point git at another repository, index or work tree than the one that it runs in.
var gitLocationVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_NAMESPACE",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE",
}

// WithoutGitLocation returns a copy of e in which git acts on the checkout that it is run in.
func (e Env) WithoutGitLocation() Env { return e.Without(gitLocationVariables...) }

// Only returns a copy of e with just some variables, named as for Without.
func (e Env) Only(names ...string) Env {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool { return !isOneOf(entry, names) })
}

func isOneOf(entry string, names []string) bool {
	key, _, _ := strings.Cut(entry, "=")
	return slices.ContainsFunc(names, func(name string) bool {
		prefix, wild := strings.CutSuffix(name, "*")
		return key == name || wild && strings.HasPrefix(key, prefix)
	})
}

// Folder returns the folder that a variable such as XDG_CONFIG_HOME names, or
// else the default path under HOME. Like XDG, it ignores a relative path.
func (e Env) Folder(name, underHome string) string {
	if dir := e.Get(name); filepath.IsAbs(dir) {
		return filepath.Clean(dir)
	}
	return filepath.Join(e.Get("HOME"), underHome)
}

// Abs takes a relative path from PWD.
func (e Env) Abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(e.Get("PWD"), path)
}

func (Env) String() string { return "[environment]" }

// LogValue implements slog.LogValuer.
func (e Env) LogValue() slog.Value { return slog.StringValue(e.String()) }

// MarshalJSON writes an entry that is not UTF-8 as = and its base64, which JSON would otherwise alter.
func (e Env) MarshalJSON() ([]byte, error) {
	entries := append([]string{}, e...)
	for i, entry := range entries {
		if !utf8.ValidString(entry) || strings.HasPrefix(entry, "=") {
			entries[i] = "=" + base64.StdEncoding.EncodeToString([]byte(entry))
		}
	}
	return json.Marshal(entries)
}

// UnmarshalJSON undoes MarshalJSON.
func (e *Env) UnmarshalJSON(data []byte) error {
	err := json.Unmarshal(data, (*[]string)(e))
	for i, entry := range *e {
		if encoded, ok := strings.CutPrefix(entry, "="); ok {
			if raw, err := base64.StdEncoding.DecodeString(encoded); err == nil {
				(*e)[i] = string(raw)
			}
		}
	}
	return err
}

// PlaceHeader is the request header in which a client sends part of its environment,
// as a URL query: PWD, COVEY_RUN, and the variables that locate settings and
// harness folders.
const PlaceHeader = "Covey-Place"

// AsPlace returns e as the value of a PlaceHeader.
func (e Env) AsPlace() string {
	place := url.Values{}
	for _, entry := range e {
		name, value, _ := strings.Cut(entry, "=")
		place.Set(name, value)
	}
	return place.Encode()
}
