package v1

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
)

// argumentsTimeout bounds the wait for a call's arguments, which normally follow its request at once.
const argumentsTimeout = 2 * time.Second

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

	// arguments are those of the running tool calls, by call id.
	arguments map[string]*callArguments
	// early are the requests that came before their call's arguments. They are raised without those when earlyTimeout fires.
	early        []permissionRequest
	earlyTimeout <-chan time.Time
}

func newAsks(s *session, emit func(harness.Event)) *asks {
	return &asks{
		session: s, emit: emit,
		open: map[string]model.Ask{}, refusals: map[string]string{}, arguments: map[string]*callArguments{},
	}
}

func (a *asks) observe(e event) {
	switch e.Type {
	case "permission.asked":
		decoded(e, a.onPermission)
	case "message.part.updated":
		decoded(e, func(p struct{ Part part }) { a.onPart(p.Part) })
	case "question.asked":
		decoded(e, func(r questionRequest) { a.raise(r.ask()) })
	case "permission.replied", "question.replied", "question.rejected":
		decoded(e, func(p struct{ RequestID string }) { a.withdraw(p.RequestID) })
	}
}

func (a *asks) onPermission(r permissionRequest) {
	if r.needsArguments() && a.arguments[r.Tool.CallID] == nil {
		a.early = append(a.early, r)
		a.earlyTimeout = time.After(argumentsTimeout)
		return
	}
	a.raisePermission(r)
}

func (a *asks) onPart(p part) {
	if p.Type != "tool" {
		return
	}
	id := p.CallID.String()
	if p.State.Status != "running" {
		delete(a.arguments, id)
		return
	}
	a.arguments[id] = &callArguments{Workdir: p.State.Input.Text("workdir"), FilePath: p.State.Input.Text("filePath")}
	a.raiseEarly(func(r permissionRequest) bool { return r.Tool.CallID == id })
}

// raiseEarly ends the wait of some early requests.
func (a *asks) raiseEarly(which func(permissionRequest) bool) {
	for _, r := range a.early {
		if which(r) {
			a.raisePermission(r)
		}
	}
	a.early = slices.DeleteFunc(a.early, which)
}

func (a *asks) raisePermission(r permissionRequest) {
	r.Arguments = a.arguments[r.Tool.CallID]
	a.raise(r.ask(a.session.client.Directory))
}

func (a *asks) raise(ask model.Ask) {
	a.open[ask.ID] = ask
	a.emit(harness.Event{Ask: &ask})
}

func (a *asks) withdraw(id string) {
	a.early = slices.DeleteFunc(a.early, func(r permissionRequest) bool { return r.ID == id })
	if _, open := a.open[id]; open {
		delete(a.open, id)
		a.emit(harness.Event{Withdrawn: id})
	}
}

func (a *asks) withdrawAll() {
	a.early = nil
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

// sendRefusals sends the refusals that can no longer take an open ask with them.
func (a *asks) sendRefusals(ctx context.Context) error {
	if len(a.early) > 0 {
		return nil
	}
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
