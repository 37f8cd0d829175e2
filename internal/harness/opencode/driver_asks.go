package opencode

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"covey/internal/harness"
	"covey/internal/model"
)

const (
	defaultRefusal = "This was not allowed. Go on without it."
	noAnswer       = "Nobody can answer this. Use your own judgement."
)

// asks holds a session's requests for a person.
type asks struct {
	session *session
	emit    func(harness.Event)
	open    map[string]model.Ask
	// refusals wait, by ask id, until no permission is open: OpenCode extends
	// one rejection to all the requests of the session.
	refusals map[string]string
	// undelivered are the refusals that were sent since the model was last called.
	undelivered []string
}

func newAsks(s *session, emit func(harness.Event)) *asks {
	return &asks{session: s, emit: emit, open: map[string]model.Ask{}, refusals: map[string]string{}}
}

func (a *asks) observe(e event) {
	switch e.Type {
	case "permission.asked":
		decoded(e, func(r permissionRequest) { a.raise(r.ask(a.session.client.directory)) })
	case "question.asked":
		decoded(e, func(r questionRequest) { a.raise(r.ask()) })
	case "permission.replied", "question.replied", "question.rejected":
		decoded(e, func(p struct{ RequestID string }) { a.withdraw(p.RequestID) })
	}
}

func (a *asks) raise(ask model.Ask) {
	a.open[ask.ID] = ask
	a.emit(harness.Event{Ask: &ask})
}

func (a *asks) withdraw(id string) {
	if _, open := a.open[id]; open {
		delete(a.open, id)
		a.emit(harness.Event{Withdrawn: id})
	}
}

func (a *asks) withdrawAll() {
	for _, id := range slices.Sorted(maps.Keys(a.open)) {
		a.withdraw(id)
	}
}

func (a *asks) answer(ctx context.Context, reply harness.Reply) error {
	ask, open := a.open[reply.AskID]
	if !open {
		return nil
	}
	delete(a.open, ask.ID)
	if ask.Kind == model.AskPermission && !reply.Answer.Allow {
		a.refusals[ask.ID] = cmp.Or(reply.Answer.Message, defaultRefusal)
		return nil
	}
	route, body := replyTo(ask, reply.Answer)
	return a.session.reply(ctx, route, ask.ID, body)
}

// replyTo puts an answer in OpenCode's terms. It never says "always", which would reach other sessions.
func replyTo(ask model.Ask, answer model.Answer) (route string, body object) {
	switch {
	case ask.Kind == model.AskQuestion:
		return "/question", object{"answers": answersTo(ask, answer)}
	case answer.Allow:
		return "/permission", object{"reply": "once"}
	}
	return "/permission", object{"reply": "reject", "message": cmp.Or(answer.Message, defaultRefusal)}
}

// sendRefusals sends the refusals that can no longer take an open ask with them.
func (a *asks) sendRefusals(ctx context.Context) error {
	for _, ask := range a.open {
		if ask.Kind == model.AskPermission {
			return nil
		}
	}
	for _, id := range slices.Sorted(maps.Keys(a.refusals)) {
		message := a.refusals[id]
		delete(a.refusals, id)
		a.undelivered = append(a.undelivered, message)
		if err := a.session.reply(ctx, "/permission", id, object{"reply": "reject", "message": message}); err != nil {
			return err
		}
	}
	return nil
}

// answersTo puts a refusal as an answer too, since to reject a question ends the turn.
func answersTo(ask model.Ask, answer model.Answer) [][]string {
	answers := make([][]string, len(ask.Questions))
	for i := range answers {
		answers[i] = []string{cmp.Or(answer.Message, noAnswer)}
		if answer.Allow && i < len(answer.Replies) {
			answers[i] = []string{answer.Replies[i]}
		}
	}
	return answers
}

type permissionRequest struct {
	ID         string   `json:"id"`
	Permission string   `json:"permission"`
	Patterns   []string `json:"patterns"`
	Metadata   object   `json:"metadata"`
}

func (r permissionRequest) ask(cwd string) model.Ask {
	field := func(name string) string {
		value, _ := r.Metadata[name].(string)
		return value
	}
	tool, subject := cmp.Or(toolNames[r.Permission], r.Permission), strings.Join(r.Patterns, ", ")
	detail := cmp.Or(field("diff"), field("command"))
	switch r.Permission {
	case "bash":
		tool, subject = "", cmp.Or(field("command"), subject)
	case "edit":
		subject = cmp.Or(shortPath(field("filepath"), cwd), subject)
	case "external_directory":
		tool = "Reach outside the project:"
	case "doom_loop":
		tool = "Repeat the same call of"
	}
	if detail == "" && len(r.Metadata) > 0 {
		indented, _ := json.MarshalIndent(r.Metadata, "", "  ") // it came from JSON
		detail = string(indented)
	}
	return model.Ask{
		ID: r.ID, Kind: model.AskPermission, Tool: r.Permission,
		Summary: harness.ToolLabel(tool, subject), Detail: cmp.Or(detail, subject),
	}
}

type questionRequest struct {
	ID        string `json:"id"`
	Questions []struct {
		Question string         `json:"question"`
		Options  []model.Option `json:"options"`
	} `json:"questions"`
}

func (r questionRequest) ask() model.Ask {
	ask := model.Ask{ID: r.ID, Kind: model.AskQuestion, Tool: "question"}
	for _, q := range r.Questions {
		ask.Summary = cmp.Or(ask.Summary, harness.Label(q.Question))
		ask.Questions = append(ask.Questions, model.Question{Text: q.Question, Options: q.Options})
	}
	return ask
}
