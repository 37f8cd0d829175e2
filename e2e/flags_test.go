package e2e

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// onlyForCommands has the files whose words reach no page: they answer a command that the page has no match for.
var onlyForCommands = folders{
	"ui", "setup", "api/client", "api/webserver", "api/daemon.go", "run/pool/suspend.go", "model/prune.go",
	"config/workflows.go", // the schema's descriptions
}

var (
	quotedCommand = regexp.MustCompile("\"[^\"]*\"|`[^`]*`")
	flagInProse   = regexp.MustCompile(`\b(with|without|use|add|out|or|and|another|Raise) --[a-z%]`)
)

// A whole command, in quotes, can be run from anywhere. A flag alone means nothing to the reader of a page.
func TestNoMessageForThePageNamesAFlag(t *testing.T) {
	t.Parallel()
	sources := os.DirFS("../internal")
	err := fs.WalkDir(sources, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || onlyForCommands.contain(path) {
			return err
		}
		source, err := fs.ReadFile(sources, path)
		for _, text := range stringsIn(source) {
			if flagInProse.MatchString(quotedCommand.ReplaceAllString(text, "")) && !strings.Contains(text, "--no-daemon") { // that one is Codex's
				t.Errorf("%s: %q names a flag; give that to WithFlag", path, text)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func stringsIn(source []byte) (texts []string) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	for _, kind, literal := s.Scan(); kind != token.EOF; _, kind, literal = s.Scan() {
		if text, err := strconv.Unquote(literal); kind == token.STRING && err == nil {
			texts = append(texts, text)
		}
	}
	return texts
}
