package screentest

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"covey/internal/harness"
	"covey/internal/model"
)

// The property tests draw the same cases every time, short of -rapid.seed.
func init() { _ = flag.Set("rapid.seed", "1") }

// Permission is a harness's dialog for a tool call, in today's words.
type Permission struct {
	Question, Hint        string
	Once, Always, Refusal string
	// Draw returns the screen that shows a variant of it.
	Draw func(Variant) string
}

// Variant is a dialog as some later release may show it.
type Variant struct {
	Question, Hint  string
	Choices         []string
	Cursor          int
	Width           int
	Numbered, Panel bool
}

// Wrap breaks text between words to fit the variant's width, after a prefix whose width later lines keep free.
func (v Variant) Wrap(prefix, text string) string {
	indent := ansi.StringWidth(prefix)
	return prefix + strings.ReplaceAll(ansi.Wordwrap(text, v.Width-indent-1, ""), "\n", "\n"+strings.Repeat(" ", indent))
}

// List draws the choices one under the other.
func (v Variant) List(indent, cursor string) string {
	var rows []string
	for i, label := range v.Choices {
		prefix := indent + "  "
		if i == v.Cursor {
			prefix = indent + cursor + " "
		}
		if v.Numbered {
			prefix += strconv.Itoa(i+1) + ". "
		}
		rows = append(rows, v.Wrap(prefix, label))
	}
	return strings.Join(rows, "\n")
}

// Screen joins lines. If the variant has a panel, it stands to their right, and quotes a dialog.
func (v Variant) Screen(lines ...string) string {
	text := strings.Join(lines, "\n")
	if !v.Panel {
		return text
	}
	panel := []string{"1 file changed", "────────────", "❯ 1. Yes", "› 2. No", "│ a │ b │", "", "enter to confirm · esc to cancel"}
	lines = strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = fmt.Sprintf("%-*s│%s", v.Width, line, panel[i%len(panel)])
	}
	return strings.Join(lines, "\n")
}

// Variants changes a dialog's wording, order, numbering, cursor, width and side panel. It must stay
// blocked, each of its actions must choose what it says, and "allow" may only choose the one call.
func Variants(t *testing.T, observer harness.Observer, known Permission) {
	rapid.Check(t, func(t *rapid.T) {
		v, once, isReworded := known.vary(t)
		shown := observer.ReadScreen(known.Draw(v), "")
		t.Logf("screen:\n%s\nread as:\n%s", known.Draw(v), Describe(shown))
		if shown.Status != model.StatusBlocked || shown.AcceptsText {
			t.Fatal("it is not blocked, or would get text")
		}
		reached, canAllow := map[string]bool{}, false
		for i, action := range shown.Dialog.Actions {
			chosen, ok := choose(observer, known.Draw, v, i)
			switch {
			case action.Effect == model.EffectAllow && ok && chosen != once:
				t.Fatalf("allow chooses %q", chosen)
			case action.Effect == model.EffectDeny && chosen != "" && !slices.Contains(known.refusals(), chosen):
				t.Fatalf("deny chooses %q", chosen)
			case chosen != "" && !strings.HasPrefix(chosen, action.Label):
				t.Fatalf("%q chooses %q", action.Label, chosen)
			}
			reached[chosen] = true
			canAllow = canAllow || action.Effect == model.EffectAllow && ok
		}
		if !isReworded && !canAllow {
			t.Fatal("today's words cannot be allowed")
		}
		if shown.Dialog.Kind == model.AskDialog && !reached[once] {
			t.Fatalf("no action chooses %q", once)
		}
	})
}

func (p Permission) refusals() []string {
	return []string{p.Refusal, "No", "Deny", "Don't allow", "Allow nothing", "Yes, cancel it"}
}

// vary draws a variant, and says which of its choices approves the one call.
func (p Permission) vary(t *rapid.T) (v Variant, once string, isReworded bool) {
	mayReword := rapid.Bool().Draw(t, "may reword")
	word := func(known string, others ...string) string {
		if !mayReword || rapid.Bool().Draw(t, "keeps "+known) {
			return known
		}
		isReworded = true
		return rapid.SampledFrom(others).Draw(t, "wording")
	}
	v.Question = word(p.Question, "Go ahead?", "Approval needed", "This needs your consent before it can run, as it may change files that lie outside of the project.")
	v.Hint = word(p.Hint, "enter to select · esc to go back", "↑/↓ to move · Enter to choose", "Press enter to go on")
	once = word(p.Once, "Yes", "Allow", "Approve", "Run it")
	v.Choices = rapid.Permutation([]string{
		once,
		word(p.Always, "Yes, always", "Yes (always)", "Always allow", "Allow all", "No longer ask", p.Once+" and later"),
		word(p.Refusal, p.refusals()[1:]...),
	}).Draw(t, "order")
	v.Cursor = rapid.IntRange(0, len(v.Choices)-1).Draw(t, "cursor")
	v.Width = rapid.IntRange(80, 200).Draw(t, "width")
	v.Numbered, v.Panel = rapid.Bool().Draw(t, "numbered"), rapid.Bool().Draw(t, "panel")
	return v, once, isReworded
}

// choose presses an action's keys as the monitor does, and returns the choice that they make, which
// is none for Esc. It reports false if the monitor would stop short of the last key.
func choose(observer harness.Observer, draw func(Variant) string, v Variant, action int) (chosen string, ok bool) {
	dialog := observer.ReadScreen(draw(v), "").Dialog
	for keys := strings.Fields(dialog.Actions[action].Keys); len(keys) > 0; {
		switch keys[0] {
		case "Up", "Left":
			v.Cursor = (v.Cursor + len(v.Choices) - 1) % len(v.Choices)
		case "Down", "Right":
			v.Cursor = (v.Cursor + 1) % len(v.Choices)
		case "Enter":
			return v.Choices[v.Cursor], true
		case "Escape":
			return "", true
		default:
			digit, _ := strconv.Atoi(keys[0]) // any other key fails the test, out of range
			return v.Choices[digit-1], true
		}
		keys, ok = observer.ReadScreen(draw(v), "").KeysLeft(dialog, action, len(keys))
		if !ok {
			break
		}
	}
	return "", false
}
