package gemini

import (
	"cmp"
	"slices"
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/screen"
	"covey/internal/model"
)

const (
	cursorMark = "●"

	callHeading     = "? "
	otherHeading    = "Action Required"
	questionHeading = "Answer Questions"
	planHeading     = "Ready to start implementation?"
	trustHeading    = "Do you trust the files in this folder?"
)

func cancelChoice() model.Choice { return screen.Deny("Cancel", "Escape") }

// readLastBox reads the box that ends a conversation, if that is a dialog. A setting keeps the composer under a call's.
func readLastBox(lines screen.Lines, hasComposer bool) harness.Screen {
	bottom := lines.Last(func(line string) bool { return screen.Indent(line) <= 1 && screen.HasPrefix(line, "╰─") })
	if bottom < 0 {
		return harness.Screen{}
	}
	top := lines[:bottom].Last(func(line string) bool { return !screen.HasPrefix(line, "│", "├") })
	box, below := unbox(lines[top+1:bottom]).Trim(), lines[bottom+1:]
	isLaterText := func(line string) bool { return line != "" && !screen.HasPrefix(strings.ToLower(line), "press ctrl+") }
	switch heading := box.At(0); {
	case below.First(startsEntry) >= 0, screen.HasPrefix(heading, "✓", "≡"): // a finished call, or a subagent
	case screen.HasPrefix(heading, callHeading, otherHeading, questionHeading, planHeading),
		!hasComposer && below.First(isLaterText) < 0:
		return readDialog(box)
	}
	return harness.Screen{}
}

// unbox takes the borders off the lines of a box.
func unbox(lines screen.Lines) (inside screen.Lines) {
	for _, line := range lines {
		if text, ok := strings.CutPrefix(strings.TrimLeft(line, " "), "│"); ok {
			inside = append(inside, strings.TrimRight(strings.TrimSuffix(strings.TrimPrefix(text, " "), "│"), " "))
		}
	}
	return inside
}

func readDialog(box screen.Lines) harness.Screen {
	heading := box.At(0)
	if screen.HasPrefix(heading, questionHeading) {
		return readQuestion(box[1:])
	}
	menu, found := screen.FindMenu(box, cursorMark, 0)
	switch {
	case !found:
		return screen.Notice(box)
	case heading == trustHeading:
		return screen.Blocked(model.Ask{
			Kind: model.AskPermission, Summary: "Trust this folder", Detail: menu.Above.Text(),
			Actions: screen.Wording{Deny: []string{"Don't trust"}}.Choices(menu),
		})
	case screen.HasPrefix(heading, planHeading):
		return readPlan(menu)
	}
	ask, isCall := readCall(menu.Above)
	if !isCall || menu.Index("Allow once") < 0 {
		return screen.Unknown(menu)
	}
	ask.Actions = screen.Wording{Allow: []string{"Allow once"}, Deny: []string{"No"}}.Choices(menu)
	return screen.Blocked(ask)
}

// readCall reads what stands above a permission's menu. A command or a diff has a box of its own, so it cannot pass for the question.
func readCall(above screen.Lines) (ask model.Ask, isCall bool) {
	subject := unbox(above)
	ask = model.Ask{Kind: model.AskPermission, Detail: subject.Text()}
	switch {
	case above.Has("Allow execution of [Shell]?"):
		ask.Tool, ask.Summary = shellTool, cmp.Or(subject.Sentence(), "Run a command")
		ask.Detail += screen.FolderUnknown
	case above.Has("Apply this change?"):
		ask.Tool, ask.Summary = readEditHeading(above.At(0))
	case above.Has("Allow execution of MCP tool "):
		server, tool := valueOf(above, "MCP Server: "), valueOf(above, "Tool: ")
		ask.Tool, ask.Summary, ask.Detail = "mcp_"+server+"_"+tool, mcpSummary(server, tool), above[1:].Text()
	case above.Has("Do you want to proceed?") && above.Has("? WebFetch", "?  WebFetch"):
		ask.Tool, ask.Summary, ask.Detail = fetchTool, fetchSummary, above[1:].Text()
	default:
		return model.Ask{}, false
	}
	return ask, true
}

// readEditHeading reads "? WriteFile  Writing to PATH" or "? Edit  PATH: old => new", less the count of dialogs at the right.
func readEditHeading(heading string) (tool, summary string) {
	name, description, _ := strings.Cut(heading, "  ")
	description, _, _ = strings.Cut(description, "  ")
	switch name {
	case callHeading + "WriteFile":
		return writeTool, editSummary(strings.TrimPrefix(description, "Writing to "))
	case callHeading + "Edit":
		path, _, _ := strings.Cut(strings.TrimPrefix(description, "Create "), ": ")
		return editTool, editSummary(path)
	}
	return editTool, editSummary("a file") // the heading has scrolled away
}

func valueOf(lines screen.Lines, label string) string {
	return strings.TrimPrefix(strings.TrimSpace(lines.At(lines.First(screen.Starting(label)))), label)
}

// readPlan reads a menu whose last item is a field for feedback.
func readPlan(menu screen.Menu) harness.Screen {
	field := len(menu.Items) - 1
	ask := model.Ask{Kind: model.AskPlan, Tool: planTool, Summary: planSummary, Detail: menu.Above[1:].Text()}
	wording := screen.Wording{Allow: []string{"Yes, manually accept edits"}}
	for i, item := range menu.Items[:field] {
		ask.Actions = append(ask.Actions, wording.Choice(item.Label(), keysBesideField(menu, i, field)))
	}
	ask.Actions = slices.Concat(ask.Actions, []model.Choice{screen.Type("Give feedback", menu.Move(field, "")), cancelChoice()})
	shown := screen.Blocked(ask)
	shown.AcceptsText = menu.Cursor == field
	return shown
}

// keysBesideField returns the keys that choose an item of a menu that has a field, which would take a digit as text.
func keysBesideField(menu screen.Menu, i, field int) string {
	if menu.Cursor == field {
		return "Up " + menu.Keys(i)
	}
	return menu.Keys(i)
}
