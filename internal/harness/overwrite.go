package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
	"github.com/bmatcuk/doublestar/v4"

	"covey/internal/sys/safefile"
)

const (
	// maxOverwritten bounds the file that a write is compared with.
	maxOverwritten = 1 << 20
	// overwrittenTimeout bounds its reading, which on a network's disk may never end.
	overwrittenTimeout = 500 * time.Millisecond
)

// secretFiles match the paths, in lower case, of files that commonly hold credentials. Databases are among
// them for a second reason too: to close one would drop this process's locks on it.
var secretFiles = []string{
	"**/{.ssh,.gnupg,.aws,.azure,.kube,.docker,gcloud,secrets,.secrets}/**",
	"**/{.env,.env.*,*.env,.envrc,.netrc,.npmrc,.pypirc,.pgpass,.git-credentials,.claude.json,auth.json,id_rsa,id_ecdsa,id_ed25519}",
	"**/{credentials,.credentials,secret,secrets}{,.json,.toml,.yaml,.yml}",
	"**/{.config/gh/hosts.yml,.git/config}",
	"**/*.{pem,key,tfvars,tfstate,db,db-*,sqlite,sqlite-*,sqlite3}",
}

// WriteDiff shows what writing content to a path would do, for a session that works in dir. It reports false if there is no such file yet.
// A file that covey does not read is said to be overwritten.
func WriteDiff(dir, path, content string) (diff string, overwrites bool) {
	header := "--- " + path + "\n+++ " + path + "\n"
	old, err := readOverwrittenInTime(dir, path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", false
	case err != nil:
		return fmt.Sprintf("%s@@ overwrites the whole file, which is not shown: %v @@\n%s", header, safefile.Cause(err), MarkLines("+", content)), true
	case old == content:
		return header + "@@ the file has this content already @@\n", true
	}
	return udiff.Unified(path, path, old, content), true
}

// MoveTarget names the path to which a session in dir would move a file, and says so if another is there.
func MoveTarget(dir, from, to string) string {
	target := AbsolutePath(dir, to)
	if _, err := readOverwrittenInTime(dir, target); errors.Is(err, fs.ErrNotExist) || target == AbsolutePath(dir, from) {
		return to
	}
	return to + ", which it overwrites"
}

// MarkLines puts a diff's mark before each line, and ends each with a line break.
func MarkLines(mark, content string) string {
	var marked strings.Builder
	for line := range strings.Lines(content) {
		marked.WriteString(mark + strings.TrimSuffix(line, "\n") + "\n")
	}
	return marked.String()
}

func readOverwrittenInTime(dir, path string) (string, error) {
	type result struct {
		content string
		err     error
	}
	done := make(chan result, 1)
	go func() {
		content, err := readOverwritten(dir, path)
		done <- result{content, err}
	}()
	select {
	case r := <-done:
		return r.content, r.err
	case <-time.After(overwrittenTimeout):
		return "", errors.New("the disk does not answer")
	}
}

// readOverwritten reads a text file in dir. What it returns is stored with the ask, and a model chooses the path.
func readOverwritten(dir, path string) (string, error) {
	if !filepath.IsAbs(path) {
		return "", fs.ErrNotExist // it would be looked for in the daemon's own folder
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	if realDir, err := filepath.EvalSymlinks(dir); err != nil || filepath.IsAbs(ShortPath(realDir, target)) {
		return "", errors.New("outside the session's folder")
	}
	if mayHoldSecrets(path) || mayHoldSecrets(target) {
		return "", errors.New("it may hold credentials")
	}
	content, err := safefile.Read(target, maxOverwritten)
	if err == nil && (!utf8.Valid(content) || slices.Contains(content, 0)) {
		return "", errors.New("not UTF-8 text")
	}
	return string(content), err
}

func mayHoldSecrets(path string) bool {
	return slices.ContainsFunc(secretFiles, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, strings.ToLower(path)) })
}
