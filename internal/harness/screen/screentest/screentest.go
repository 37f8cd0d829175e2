// Package screentest checks a harness's reading of the screens in its testdata/screens folder.
package screentest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"covey/internal/harness"
	"covey/internal/model"
)

// A fixture is a pane's title on one line, a description of how it should be read, this line, and the screen.
const divider = "-- screen --\n"

type fixture struct{ name, title, want, screen string }

func fixtures(tb testing.TB) []fixture {
	tb.Helper()
	files, err := filepath.Glob("testdata/screens/*.txt")
	if err != nil || len(files) == 0 {
		tb.Fatalf("no screens: %v", err)
	}
	var all []fixture
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			tb.Fatal(err)
		}
		head, screen, _ := strings.Cut(string(data), divider)
		title, want, _ := strings.Cut(head, "\n")
		title = strings.TrimSpace(strings.TrimPrefix(title, "pane title:"))
		all = append(all, fixture{strings.TrimSuffix(filepath.Base(file), ".txt"), title, want, screen})
	}
	return all
}

// Describe writes out all that was read from a screen.
func Describe(s harness.Screen) string {
	var b strings.Builder
	field := func(name, value string) {
		if value != "" {
			fmt.Fprintf(&b, "%s: %s\n", name, strings.ReplaceAll(value, "\n", `\n`))
		}
	}
	field("status", string(s.Status))
	field("reason", s.Reason)
	field("title", s.Title)
	field("from", s.From)
	field("ticked", strings.Join(s.Ticked, ", "))
	field("refusal", s.RefusalText)
	field("composer", string(s.Composer))
	field("stop", s.StopKeys)
	for _, tab := range s.WaitingTabs {
		field("tab", fmt.Sprintf("%s (%s)", tab.Title, tab.Waits))
	}
	if s.AcceptsText {
		b.WriteString("accepts text\n")
	}
	if s.Dialog == nil {
		return b.String()
	}
	field("tool", s.Dialog.Tool)
	field("detail", s.Dialog.Detail)
	for _, question := range s.Dialog.Questions {
		field("question", question.Text)
		for _, option := range question.Options {
			field("option", fmt.Sprintf("%s (%s)", option.Label, option.Description))
		}
	}
	for _, action := range s.Dialog.Actions {
		field("action", fmt.Sprintf("[%s] %s, %s: %s", action.Keys, action.Effect, action.Risk, action.Label))
	}
	return b.String()
}

// Screens checks every fixture, in each form in which a screen may be captured or saved.
func Screens(t *testing.T, observer harness.Observer) {
	for _, f := range fixtures(t) {
		for form, screen := range map[string]string{
			"plain":    f.screen,
			"CRLF":     strings.ReplaceAll(f.screen, "\n", "\r\n"),
			"padded":   strings.ReplaceAll(f.screen, "\n", "   \n") + "\n\n\n",
			"coloured": strings.ReplaceAll(f.screen, "\n", "\x1b[0m\n\x1b[38;5;8m"),
		} {
			if diff := cmp.Diff(f.want, Describe(observer.ReadScreen(screen, f.title))); diff != "" {
				t.Errorf("%s, %s (-want +got):\n%s", f.name, form, diff)
			}
		}
	}
	for _, text := range []string{"", "$ ls\nnotes.txt\n$ ", "Do you want to proceed?\n1. Yes\n2. No\nesc to interrupt"} {
		if got := observer.ReadScreen(text, "bash"); !cmp.Equal(got, harness.Screen{}) {
			t.Errorf("%q is read as:\n%s", text, Describe(got))
		}
	}
}

// Quotations puts every fixture, each line after an indent, in place of a line of the host fixture, whose reading must not change.
func Quotations(t *testing.T, observer harness.Observer, host, line, indent string) {
	all := fixtures(t)
	for _, h := range all {
		before, after, found := strings.Cut(h.screen, line+"\n")
		if h.name != host || !found {
			continue
		}
		for _, quoted := range all {
			quotation := indent + strings.ReplaceAll(strings.TrimRight(quoted.screen, "\n"), "\n", "\n"+indent)
			got := observer.ReadScreen(before+line+"\n"+quotation+"\n"+after, h.title)
			if diff := cmp.Diff(h.want, Describe(got)); diff != "" {
				t.Errorf("%s quoting %s (-want +got):\n%s", host, quoted.name, diff)
			}
		}
		return
	}
	t.Fatalf("no screen %s with the line %q", host, line)
}

// Fuzz checks what must hold for any text, starting from the fixtures and from every part of them that a short pane would show.
func Fuzz(f *testing.F, observer harness.Observer) {
	for _, seed := range fixtures(f) {
		f.Add(seed.screen, seed.title)
	}
	f.Fuzz(func(t *testing.T, screen, title string) {
		observer.Recognize(strings.Split(title, " "))
		lines := strings.Split(screen, "\n")
		for cut := range min(len(lines), 40) {
			consistent(t, observer.ReadScreen(strings.Join(lines[cut:], "\n"), title))
			consistent(t, observer.ReadScreen(strings.Join(lines[:cut], "\n"), title))
		}
	})
}

func consistent(t *testing.T, s harness.Screen) {
	t.Helper()
	hasKnownEffect := func(c model.Choice) bool { return c.Effect != model.EffectOther }
	switch {
	case (s.Status == model.StatusBlocked) != (s.Dialog != nil),
		s.Dialog != nil && s.Reason != s.Dialog.Reason(),
		s.Dialog != nil && s.Dialog.Kind == model.AskDialog && slices.ContainsFunc(s.Dialog.Actions, hasKnownEffect),
		s.Dialog != nil && (s.Composer != "" || s.StopKeys != ""),
		s.Composer == harness.ComposerEmpty && !s.AcceptsText,
		s.AcceptsText && s.Status == "":
		t.Fatalf("inconsistent:\n%s", Describe(s))
	}
}

// Benchmark reads 100 screens in each round.
func Benchmark(b *testing.B, observer harness.Observer) {
	all := fixtures(b)
	for b.Loop() {
		for i := range 100 {
			observer.ReadScreen(all[i%len(all)].screen, all[i%len(all)].title)
		}
	}
}

// Programs checks command lines, written with spaces, against "mode", "mode session" or "" for another program.
func Programs(t *testing.T, observer harness.Observer, want map[string]string) {
	for line, want := range want {
		program, ok := observer.Recognize(strings.Fields(line))
		if got := strings.TrimSpace(string(program.Mode) + " " + program.SessionID); got != want || ok != (want != "") {
			t.Errorf("%q is %q, %t; want %q", line, got, ok, want)
		}
	}
}
