package view

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"

	"covey/internal/model"
)

func TestTableFitsAnyWidth(t *testing.T) {
	columns := []Column{{Title: "ID"}, {Title: "WHERE", Optional: true}, {Title: "N", AlignRight: true}, {Title: "TITLE", MinWidth: 6}}
	rows := [][]string{{"a", "here", "7", Red.Line("日本語のタイトル 🙂")}, {"b", "there", "100", "short"}}
	for width := 1; width < 50; width++ {
		for _, line := range Table(columns, rows, width) {
			if Width(line) > width {
				t.Errorf("%q is wider than %d", line, width)
			}
		}
	}
	if got, want := ansi.Strip(strings.Join(Table(columns, rows, 18), "\n")), "ID    N  TITLE\na     7  日本語の…\nb   100  short"; got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestForeignTextStaysText(t *testing.T) {
	const hostile = "a\x1b[2J\x1b]0;t\a\u009b\rb"
	run := model.Run{Title: hostile, Reason: hostile, Project: hostile, Status: model.StatusFailed}
	ask := model.Ask{Kind: model.AskQuestion, Questions: []model.Question{{Text: hostile, Options: []model.Option{{Label: hostile}}}}}
	shown := append(AskText(ask, 40), Diff("\n+"+hostile, 0)...)
	shown = append(shown, Activity(run), ProjectNames([]model.Run{run}, func(r model.Run) string { return r.Project })(run), Breadcrumb(model.RunDetail{Run: run}), Warning(hostile),
		Step(model.Step{Label: hostile, Output: hostile, Failed: true}), NewField(hostile).View("", 80))
	for _, line := range shown {
		if strings.Contains(line, "\x1b[2J") || strings.Contains(line, "\x1b]") || strings.ContainsAny(line, "\a\r\u009b") {
			t.Errorf("%q holds a control", line)
		}
	}
}

func TestAskForm(t *testing.T) {
	permission := model.Ask{Kind: model.AskPermission}
	unknown := model.Ask{Kind: model.AskDialog, Actions: []model.Choice{{Label: "Accept", Risk: model.RiskHigh}}}
	questions := model.Ask{Kind: model.AskQuestion, Questions: []model.Question{{Options: []model.Option{{Label: "A"}, {Label: "B"}}}, {}}}
	several := model.Ask{Kind: model.AskQuestion, Questions: []model.Question{{Multiple: true, Options: []model.Option{{Label: "A"}, {Label: "B"}, {Label: "C"}}}}}
	for _, c := range []struct {
		ask  model.Ask
		keys string
		want *model.Answer
	}{
		{permission, "1", &model.Answer{Allow: true}},
		{permission, "y\r32", &model.Answer{}},
		{permission, "t1 no\r", &model.Answer{Message: "1 no"}},
		{permission, "t\r", nil},
		{questions, "321tblue🙂\b\r", &model.Answer{Allow: true, Replies: []string{"B", "blue"}}},
		{questions, "0", &model.Answer{}},
		{several, "11\r2", nil},
		{several, "3212\r", &model.Answer{Allow: true, Replies: []string{"A, C"}}},
		{several, "2tmore\r", &model.Answer{Allow: true, Replies: []string{"B, more"}}},
		{unknown, "1", nil},
		{unknown, "11", &model.Answer{Action: 1}},
		{unknown, "tno\r", nil},
		{model.Ask{Kind: model.AskDialog}, "12", nil},
	} {
		form := AskForm{Ask: c.ask}
		var got *model.Answer
		for _, r := range c.keys {
			key := tea.KeyPressMsg{Code: r, Text: string(r)}
			if code, special := map[rune]rune{'\r': tea.KeyEnter, '\b': tea.KeyBackspace}[r]; special {
				key = tea.KeyPressMsg{Code: code}
			}
			if answer, done := form.Update(key); done {
				got = &answer
			}
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("keys %q: %s", c.keys, diff)
		}
	}
}

func TestNothingIsSaidTwice(t *testing.T) {
	for _, c := range [][2]string{
		{AskKind(model.Ask{Kind: model.AskQuestion, Tool: "question"}), "question"},
		{AskKind(model.Ask{Kind: model.AskPlan, Tool: "ExitPlanMode"}), "plan"},
		{AskKind(model.Ask{Kind: model.AskPermission, Tool: "Bash"}), "permission Bash"},
		{UsageSummary(model.Usage{Calls: 11, UnpricedCalls: 11}), "0 tokens · 11 calls · unpriced"},
		{UsageSummary(model.Usage{Calls: 11, UnpricedCalls: 2, CostUSD: model.Dollar}), "0 tokens · 11 calls · $1.00+ · 2 calls unpriced"},
	} {
		if got := ansi.Strip(c[0]); got != c[1] {
			t.Errorf("got %q, want %q", got, c[1])
		}
	}
}
