package model

import (
	"slices"
	"testing"
)

func TestAReplyHasLabelsAndThenWords(t *testing.T) {
	question := Question{Multiple: true, Options: []Option{{Label: "Lint"}, {Label: "Lint, then fix"}, {Label: "Test"}}}
	for reply, want := range map[string][]string{
		"Lint,Test":                {"Lint", "Test"},
		" Lint , Test ":            {"Lint", "Test"},
		"Lint, then fix, Test":     {"Lint, then fix", "Test"},
		"Test, and docs, please":   {"Test", "and docs, please"},
		"Lint only what is new":    {"Lint only what is new"},
		"Neither, not even a Test": {"Neither, not even a Test"},
	} {
		if got := question.Answers(reply); !slices.Equal(got, want) {
			t.Errorf("%q gives %q, want %q", reply, got, want)
		}
	}
}
