package setup_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/setup"
	"covey/internal/sys/statedir"
)

// addLine is an edit whose removal loses the white space that the file ended in.
func addLine(path, line string) harness.Edit {
	added := []byte("\n" + line)
	return harness.Edit{
		Path: path,
		Install: func(content []byte) ([]byte, error) {
			if bytes.Contains(content, added) {
				return content, nil
			}
			return append(bytes.Clone(bytes.TrimRight(content, " ")), added...), nil
		},
		Remove: func(content []byte) ([]byte, error) {
			if !bytes.Contains(content, added) {
				return content, nil
			}
			return append([]byte{}, bytes.ReplaceAll(content, added, nil)...), nil
		},
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func holds(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func TestEditsOfSeveralFilesAreMadeAndUndone(t *testing.T) {
	home, dir := t.TempDir(), statedir.Dir(t.TempDir())
	old, made, link := filepath.Join(home, "old"), filepath.Join(home, "new", "file"), filepath.Join(home, "link")
	check(t, os.WriteFile(old, []byte("mine  "), 0o640))
	check(t, os.Symlink("absent", link))
	edits := []harness.Edit{addLine(old, "a"), addLine(made, "b"), addLine(old, "c"), addLine(link, "d")}
	apply := func(changes []*setup.Change, err error) {
		check(t, err)
		for _, change := range changes {
			check(t, change.Apply(dir))
		}
	}

	apply(setup.Install(edits))
	holds(t, old, "mine\na\nc")
	holds(t, made, "\nb")
	holds(t, filepath.Join(home, "absent"), "\nd")

	apply(setup.Remove(dir, edits))
	holds(t, old, "mine  ")
	holds(t, link, "")
	if _, err := os.Stat(made); !os.IsNotExist(err) {
		t.Errorf("the file that set-up made is still there: %v", err)
	}

	apply(setup.Install(edits))
	check(t, os.WriteFile(old, []byte("mine\na\nc\nlater"), 0o640))
	apply(setup.Remove(dir, edits))
	holds(t, old, "mine\nlater")
}

func TestAFileThatChangedMeanwhileIsLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	changes, err := setup.Install([]harness.Edit{addLine(path, "a")})
	check(t, err)
	check(t, os.WriteFile(path, []byte("theirs"), 0o600))
	if err := changes[0].Apply(statedir.Dir(t.TempDir())); err == nil || model.AsError(err).Code != model.CodeConflict {
		t.Errorf("got %v, want a conflict", err)
	}
	holds(t, path, "theirs")
	if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 {
		t.Errorf("a draft is left: %v", files)
	}
}
