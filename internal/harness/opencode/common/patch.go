package common

import (
	"strings"

	"covey/internal/harness"
)

// DiffOfAdded corrects OpenCode's diff of a file that a session in dir adds. Its
// patch tool compares such a file with nothing, and then overwrites one that is there.
func DiffOfAdded(dir, path, patch string) string {
	_, hunk, _ := strings.Cut(patch, "\n@@")
	var content strings.Builder
	for line := range strings.Lines(hunk) {
		if added, ok := strings.CutPrefix(line, "+"); ok {
			content.WriteString(added)
		}
	}
	if diff, overwrites := harness.WriteDiff(dir, harness.AbsolutePath(dir, path), content.String()); overwrites {
		return diff
	}
	return patch
}

// DescribeMove is a line for a file that a patch moves. OpenCode's diff says nothing of that.
func DescribeMove(dir, from, to string) string {
	return "move " + from + " to " + harness.MoveTarget(dir, from, to) + "\n"
}
