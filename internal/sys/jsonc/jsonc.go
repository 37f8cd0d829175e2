// Package jsonc parses JSON with comments, to a bounded depth.
package jsonc

import (
	"bytes"
	"fmt"

	"github.com/tailscale/hujson"
)

// MaxDepth bounds the nesting of lists and objects. hujson recurses without a bound, and a stack overflow ends the process.
const MaxDepth = 100

// DepthError reports the line on which the nesting passes MaxDepth.
type DepthError struct{ Line int }

func (e *DepthError) Error() string {
	return fmt.Sprintf("line %d: lists and objects are nested more than %d deep", e.Line, MaxDepth)
}

// Parse is hujson.Parse, but for the bound on depth.
func Parse(content []byte) (hujson.Value, error) {
	depth := 0
	for rest := content; len(rest) > 0; rest = skipToken(rest) {
		switch rest[0] {
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		}
		if depth > MaxDepth {
			return hujson.Value{}, &DepthError{Line: 1 + bytes.Count(content[:len(content)-len(rest)], []byte("\n"))}
		}
	}
	return hujson.Parse(content)
}

// skipToken skips a string, a comment, or else one byte.
func skipToken(rest []byte) []byte {
	switch {
	case bytes.HasPrefix(rest, []byte("//")):
		_, rest, _ = bytes.Cut(rest, []byte("\n"))
		return rest
	case bytes.HasPrefix(rest, []byte("/*")):
		_, rest, _ = bytes.Cut(rest[2:], []byte("*/"))
		return rest
	case rest[0] != '"':
		return rest[1:]
	}
	for i := 1; i < len(rest); i++ {
		switch rest[i] {
		case '\\':
			i++
		case '"':
			return rest[i+1:]
		}
	}
	return nil
}
