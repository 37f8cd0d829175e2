package view

import (
	"strings"

	"covey/internal/model"
	"covey/internal/text"
)

// FileChanges shows each changed file under its name, with its patch.
func FileChanges(diff model.Diff) (lines []string) {
	for _, change := range diff.Changes {
		lines = append(lines, "", Join(Bold.Paint(ChangeName(change)), change.Change, ChangeSize(change)))
		lines = append(lines, Patch(change.Patch)...)
		if change.Truncated {
			lines = append(lines, Yellow.Paint(`… cut short; "covey diff `+model.ShortID(diff.RunID)+` | less" shows it all`))
		}
	}
	return lines
}

// ChangeName is a file's path on one line, after its old one if it was renamed.
func ChangeName(change model.FileChange) string {
	name := change.Path
	if change.OldPath != "" {
		name = change.OldPath + " → " + name
	}
	return strings.NewReplacer("\n", "␊", "\t", "␉").Replace(text.Safe(name))
}

// ChangeSize counts the lines of a file that have changed.
func ChangeSize(change model.FileChange) string {
	if change.Binary {
		return "binary"
	}
	return LineCounts(change.Insertions, change.Deletions)
}
