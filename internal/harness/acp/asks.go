package acp

import (
	"cmp"
	"fmt"
	"slices"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/google/uuid"

	"covey/internal/harness"
	"covey/internal/model"
)

// openAsk is a permission that waits for a Reply.
type openAsk struct {
	permission
	summary string
}

func cancelled() sdk.RequestPermissionOutcome {
	return sdk.RequestPermissionOutcome{Cancelled: &sdk.RequestPermissionOutcomeCancelled{Outcome: "cancelled"}}
}

// choose answers for this one call. It never picks "always": without the option that it wants, it cancels the request.
func (p permission) choose(kind sdk.PermissionOptionKind) (wasOffered bool) {
	i := slices.IndexFunc(p.Options, func(option sdk.PermissionOption) bool { return option.Kind == kind })
	if i < 0 {
		p.outcome <- cancelled()
		return false
	}
	p.outcome <- sdk.RequestPermissionOutcome{Selected: &sdk.RequestPermissionOutcomeSelected{Outcome: "selected", OptionId: p.Options[i].OptionId}}
	return true
}

// ask puts a request to the caller, unless the spec has decided it.
func (w *worker) ask(request permission) {
	call := w.agent.action(w.tools[request.ToolCall.ToolCallId].updated(request.ToolCall), w.spec.Dir)
	switch {
	case w.isCancelling:
		request.outcome <- cancelled()
	case call.isWithheld(w.spec.Tools):
		w.refuse(openAsk{request, call.label()}, harness.Reply{})
	case call.isCoveys(w.spec.CoveyTools):
		request.choose(sdk.PermissionOptionKindAllowOnce)
	default:
		ask := model.Ask{
			ID: uuid.NewString(), Kind: model.AskPermission, Tool: call.tool,
			Summary: harness.Label(cmp.Or(call.subject, call.tool)), Detail: call.detail(), Input: call.input,
		}
		w.asks[ask.ID] = openAsk{request, ask.Summary}
		w.emit(harness.Event{Ask: &ask})
	}
}

func (w *worker) answer(reply harness.Reply) {
	ask, isOpen := w.asks[reply.AskID]
	if !isOpen {
		return
	}
	delete(w.asks, reply.AskID)
	if reply.Answer.Allow {
		if !ask.choose(sdk.PermissionOptionKindAllowOnce) {
			w.note(fmt.Sprintf("%s offered no way to allow only this call, so it was refused", w.agent.Title))
		}
		return
	}
	w.refuse(ask, reply)
}

// refuse rejects a call. That has no room for words. A person's are worth a prompt of their own, but not a policy's.
func (w *worker) refuse(ask openAsk, reply harness.Reply) {
	ask.choose(sdk.PermissionOptionKindRejectOnce)
	if w.agent.StopsAtRefusal || reply.IsPersonal {
		w.queue = append(w.queue, fmt.Sprintf("I refused `%s`: %s", ask.summary, cmp.Or(reply.Answer.Message, "Go on without it.")))
	}
}

// withdrawAsks cancels some open asks. An agent may not end its turn while one waits.
func (w *worker) withdrawAsks(matches func(permission) bool) {
	for id, ask := range w.asks {
		if matches(ask.permission) {
			delete(w.asks, id)
			ask.outcome <- cancelled()
			w.emit(harness.Event{Withdrawn: id})
		}
	}
}

func everyAsk(permission) bool { return true }
