package opencode

import (
	"slices"
	"strings"
	"testing"
)

func TestALineThatIsTooLongIsLeftOut(t *testing.T) {
	longest := strings.Repeat("x", maxLine-1) + "\n"
	var sizes []int
	for line := range wholeLines(strings.NewReader("a\n" + longest + "x" + longest + "bc\nunfinished")) {
		sizes = append(sizes, len(line))
	}
	if want := []int{2, maxLine, 3}; !slices.Equal(sizes, want) {
		t.Errorf("the lines have the sizes %v, want %v", sizes, want)
	}
}
