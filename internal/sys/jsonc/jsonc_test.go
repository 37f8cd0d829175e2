package jsonc

import (
	"errors"
	"strings"
	"testing"
)

func TestOnlyRealBracketsCountTowardsTheDepth(t *testing.T) {
	opening, closing := strings.Repeat("[", MaxDepth), strings.Repeat("]", MaxDepth)
	for content, wantLine := range map[string]int{
		opening + closing: 0,
		opening + `"\"[", /*/ [ */ // [` + "\n" + closing:    0,
		"[" + strings.Repeat("[],", 2*MaxDepth) + "]":        0,
		opening + "\n{}" + closing:                           2,
		opening + `"]\\", /* ] */ // ]" ` + "\n[]" + closing: 2,
		strings.Repeat("[", 1_000_000):                       1,
	} {
		_, err := Parse([]byte(content))
		line := 0
		if deep, ok := errors.AsType[*DepthError](err); ok {
			line = deep.Line
		} else if err != nil {
			t.Error(err)
		}
		if line != wantLine {
			t.Errorf("%.140q is too deep on line %d, want %d", content, line, wantLine)
		}
	}
}
