package tui

import (
	"cmp"
	"context"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"covey/internal/model"
	"covey/internal/ui/view"
)

// prompt is a question in the footer. What it acts on is fixed when it opens.
type prompt struct {
	label string
	// field is nil for a question that y confirms.
	field *view.Field
	// choices are what Tab goes through. The first is chosen.
	choices []string
	changed func(typed string)
	submit  func(typed string) tea.Cmd
}

func (p *prompt) line(width int) string {
	if p.field == nil {
		keys := view.Key("y", "yes") + "  " + view.Key("n", "no")
		return " " + view.Bold.Paint(view.Cut(view.Plain.Line(p.label), max(width-view.Width(keys)-2, 1))) + " " + keys
	}
	label := " " + view.Bold.Paint(view.Cut(view.Plain.Line(p.label), width/2)) + " "
	if len(p.choices) > 0 {
		label += view.Cyan.Line(p.choices[0]) + view.Faint.Paint(" (tab) ")
	}
	return p.field.View(label+"› ", width)
}

func (d *dashboard) handlePromptKey(key string, msg tea.Msg) tea.Cmd {
	p := d.prompt
	switch {
	case p.field == nil && key == "y":
		d.prompt = nil
		return p.submit("")
	case p.field == nil || key == "esc":
		d.prompt = nil
		if p.changed != nil {
			p.changed("")
		}
	case key == "enter":
		d.prompt = nil
		if strings.TrimSpace(p.field.Text()) != "" && p.submit != nil {
			return p.submit(p.field.Text())
		}
	case key == "tab" && len(p.choices) > 0:
		p.choices = slices.Concat(p.choices[1:], p.choices[:1])
	default:
		p.field.Update(msg)
		if p.changed != nil {
			p.changed(p.field.Text())
		}
	}
	return nil
}

// submitRequest makes a request for a prompt, and shows what that says. If it fails, what was typed is kept for the next.
func (d *dashboard) submitRequest(p *prompt, request func(context.Context) (string, error)) tea.Cmd {
	return func() tea.Msg {
		done, err := request(d.ctx)
		return effect(func(d *dashboard) tea.Cmd {
			if err == nil {
				d.showNotice(view.Plain.Line(done))
				return nil
			}
			d.showNotice(view.Red.Line(model.AsError(err).Sentences()))
			if p.field != nil {
				d.draft = p.field.Text()
			}
			return nil
		})
	}
}

// newField starts with the text that could not be sent, if there is any.
func (d *dashboard) newField() *view.Field {
	field := view.NewField(d.draft)
	d.draft = ""
	return field
}

func (d *dashboard) promptMessage() {
	run := d.targetRun()
	team := d.selectedOwnTeam()
	member := d.list.selection().text
	if run.ID == "" {
		return
	}
	if team.ID == "" && run.IsWatched() && !run.HasProcess() {
		d.showNotice("This session has ended. Press O to resume it.")
		return
	}
	if run.IsGroup() {
		d.showNotice("A " + string(run.Role) + " takes no messages. Select one of its workers.")
		return
	}
	p := &prompt{label: "Message to " + cmp.Or(run.Handle, run.Name()), field: d.newField()}
	if team.ID != "" {
		p.label = "Message to " + cmp.Or(member, "all of "+team.Name)
	}
	p.submit = func(typed string) tea.Cmd {
		return d.submitRequest(p, func(ctx context.Context) (_ string, err error) {
			if team.ID != "" {
				_, err = d.options.Client.Post(ctx, team.ID, model.MessageRequest{To: member, Content: typed})
			} else {
				_, err = d.options.Client.Send(ctx, run.ID, model.SendRequest{Message: typed, Env: d.options.Env})
			}
			return "Sent.", err
		})
	}
	d.prompt = p
}

func (d *dashboard) promptTask() tea.Cmd {
	p := &prompt{label: "New task for", field: d.newField(), choices: []string{"coder"}}
	p.submit = func(typed string) tea.Cmd {
		d.showNotice("Starting…")
		req := model.StartRequest{Tasks: []string{typed}, Agent: p.choices[0], Dir: d.options.Dir, Env: d.options.Env}
		return d.submitRequest(p, func(ctx context.Context) (string, error) {
			_, err := d.options.Client.Start(ctx, req)
			return "Started.", err
		})
	}
	d.prompt = p
	return load(d, d.options.Client.Agents, func(list model.AgentList) {
		for _, agent := range list.Agents {
			if !slices.Contains(p.choices, agent.Name) {
				p.choices = append(p.choices, agent.Name)
			}
		}
	})
}

func (d *dashboard) promptCancel() {
	run := d.targetRun()
	team := d.selectedOwnTeam()
	p := &prompt{label: "Cancel " + cmp.Or(run.Handle, run.Name()) + "?"}
	request := func(ctx context.Context) (string, error) {
		after, err := d.options.Client.Cancel(ctx, run.ID, "")
		return cmp.Or(after.Note, "Cancelled."), err
	}
	switch {
	case team.ID != "" && d.list.selection().kind == teamRow:
		p.label = "Cancel team " + team.Name + "?"
		request = func(ctx context.Context) (string, error) {
			_, err := d.options.Client.StopTeam(ctx, team.ID)
			return "Cancelled.", err
		}
	case !isCancellable(run):
		d.showNotice("Only a run that is at work can be cancelled.")
		return
	case run.IsWatched():
		p.label = "End the turn of " + cmp.Or(run.Handle, run.Name()) + "?"
	}
	p.submit = func(string) tea.Cmd { return d.submitRequest(p, request) }
	d.prompt = p
}
