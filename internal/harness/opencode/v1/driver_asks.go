package v1

import (
	"cmp"
	"context"
	"slices"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
)

// argumentsTimeout bounds the wait for a call's arguments, which normally follow its request at once.
const argumentsTimeout = 2 * time.Second

// asks holds a session's requests for a person.
type asks struct {
	session *session
	open    *common.Asks
	// undelivered are the refusals that were sent since the model was last called.
	undelivered []string

	// arguments are those of the running tool calls, by call id.
	arguments map[string]*callArguments
	// early are the requests that came before their call's arguments. They are raised without those when earlyTimeout fires.
	early        []permissionRequest
	earlyTimeout <-chan time.Time
}

func newAsks(s *session, emit func(harness.Event)) *asks {
	return &asks{session: s, open: common.NewAsks(emit), arguments: map[string]*callArguments{}}
}

func (a *asks) observe(e event) {
	switch e.Type {
	case "permission.asked":
		decoded(e, a.onPermission)
	case "message.part.updated":
		decoded(e, func(p struct{ Part part }) { a.onPart(p.Part) })
	case "question.asked":
		decoded(e, func(r questionRequest) { a.open.Raise(r.ask()) })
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
	a.arguments[id] = &callArguments{Tool: p.Tool, Workdir: p.State.Input.Text("workdir"), FilePath: p.State.Input.Text("filePath")}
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
	a.open.Raise(r.ask(a.session.client.Directory))
}

func (a *asks) withdraw(id string) {
	a.early = slices.DeleteFunc(a.early, func(r permissionRequest) bool { return r.ID == id })
	a.open.Withdraw(id)
}

func (a *asks) withdrawAll() {
	a.early = nil
	a.open.WithdrawAll()
}

func (a *asks) answer(ctx context.Context, reply harness.Reply) error {
	if answered, isDue := a.open.Answer(reply); isDue {
		return a.send(ctx, answered)
	}
	return nil
}

// sendRefusals sends the refusals that can no longer take another request with them.
func (a *asks) sendRefusals(ctx context.Context) error {
	if len(a.early) > 0 {
		return nil
	}
	for _, refusal := range a.open.TakeRefusals() {
		a.undelivered = append(a.undelivered, cmp.Or(refusal.Answer.Message, common.DefaultRefusal))
		if err := a.send(ctx, refusal); err != nil {
			return err
		}
	}
	return nil
}

func (a *asks) send(ctx context.Context, answered common.Answered) error {
	route, body := replyTo(answered.Ask, answered.Answer)
	return a.session.reply(ctx, route, answered.Ask.ID, body)
}
