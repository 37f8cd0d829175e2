package view

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

func TestAFieldIsEditedAtItsCursor(t *testing.T) {
	field := NewField("fix the bug")
	for _, key := range []tea.KeyPressMsg{
		{Code: 'w', Mod: tea.ModCtrl},
		{Code: tea.KeyBackspace},
		{Code: tea.KeyHome},
		{Code: tea.KeyDelete},
		{Code: 'm', Text: "m"},
	} {
		field.Update(key)
	}
	if got := field.Text(); got != "mix the" {
		t.Errorf("got %q", got)
	}
}

func TestAFieldKeepsPastedLinesAndTabs(t *testing.T) {
	field := NewField("a\n")
	field.Update(tea.PasteMsg{Content: "b\r\n\tc\rd"})
	if got := field.Text(); got != "a\nb\n\tc\nd" {
		t.Errorf("the text is %q", got)
	}
	if got := strings.TrimSpace(ansi.Strip(field.View("› ", 40))); got != "› a↵b↵ c↵d" {
		t.Errorf("it shows as %q", got)
	}
}

func TestAFieldShowsItsCursorAtAnyWidth(t *testing.T) {
	for _, filler := range []string{"x", "語"} {
		field := NewField("<" + strings.Repeat(filler, 50) + ">")
		for _, place := range []struct {
			key  rune
			want string
		}{{tea.KeyEnd, ">\x1b[7m "}, {tea.KeyHome, "\x1b[7m<"}} {
			field.Update(tea.KeyPressMsg{Code: place.key})
			for width := 8; width < 120; width++ {
				if line := field.View("› ", width); Width(line) > width || !strings.Contains(line, place.want) {
					t.Fatalf("at width %d it shows %q, want %q in it", width, line, place.want)
				}
			}
		}
	}
}
