package worktree

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"strconv"
	"strings"

	"covey/internal/model"
)

// The most bytes of patches that Diff returns: for one file, and for all.
const filePatchSize, allPatchesSize = 128 << 10, 2 << 20

var changeNames = map[string]string{"A": "added", "D": "deleted", "R": "renamed"}

// readChanges reads the output of git's -z --raw --numstat, and of --patch if
// that follows. Each of the three parts has the files in the same order.
func readChanges(r *bufio.Reader) (changes []model.FileChange, err error) {
	field := func() string {
		text, readErr := r.ReadString(0)
		err = cmp.Or(err, readErr)
		return strings.TrimSuffix(text, "\x00")
	}
	for next, _ := r.Peek(1); string(next) == ":" && err == nil; next, _ = r.Peek(1) {
		letter := strings.TrimRight(field(), "0123456789") // a rename has a score
		change := model.FileChange{Change: cmp.Or(changeNames[letter[strings.LastIndexByte(letter, ' ')+1:]], "modified"), Path: field()}
		if change.Change == "renamed" {
			change.OldPath, change.Path = change.Path, field()
		}
		changes = append(changes, change)
	}

	// A file that has only been touched is in the first part alone.
	listed, changes := changes, nil
	for next, _ := r.Peek(1); len(next) > 0 && next[0] != 0 && err == nil; next, _ = r.Peek(1) {
		added, rest, _ := strings.Cut(field(), "\t")
		deleted, path, _ := strings.Cut(rest, "\t")
		if path == "" {
			_, path = field(), field()
		}
		for len(listed) > 0 && listed[0].Path != path {
			listed = listed[1:]
		}
		if len(listed) == 0 {
			return nil, errors.New("git's diff cannot be read")
		}
		change := listed[0]
		change.Binary = added == "-"
		change.Insertions, _ = strconv.Atoi(added)
		change.Deletions, _ = strconv.Atoi(deleted)
		changes = append(changes, change)
	}
	if _, end := r.ReadByte(); err != nil || end != nil {
		return changes, err
	}
	return changes, readPatches(r, changes)
}

// readPatches gives each change as many whole lines of its patch as there is room for.
func readPatches(r *bufio.Reader, changes []model.FileChange) error {
	patches, at, header, room := make([]strings.Builder, len(changes)), -1, "", allPatchesSize
	for startsLine := true; ; {
		line, err := r.ReadSlice('\n')
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		// A file that has become a link has two patches, under the same header.
		if startsLine && bytes.HasPrefix(line, []byte("diff --git ")) && string(line) != header {
			at, header = at+1, string(line)
		}
		startsLine = err == nil
		if at < 0 || at >= len(changes) {
			continue
		}
		if changes[at].Truncated || len(line) > min(room, filePatchSize-patches[at].Len()) {
			changes[at].Truncated = true
			continue
		}
		patches[at].Write(line)
		room -= len(line)
	}
	for i := range changes {
		changes[i].Patch = patches[i].String()
	}
	return nil
}
