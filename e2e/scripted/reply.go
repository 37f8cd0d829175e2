package scripted

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"net/http"
	"slices"
	"time"
)

// Models that every protocol serves, beside its vendor's own.
const (
	LargeModel = "large"
	SmallModel = "small"
	// PatchModel has a name for which OpenCode offers its patch tool.
	PatchModel = "gpt-5-scripted"
)

// A protocol is one model API, and the tools of the harness that speaks it.
type protocol interface {
	// tools returns the toolbox of the harness that made a request.
	tools(r Request) toolbox
	// decode reads a request, and prepares the stream that would answer it.
	decode(w http.ResponseWriter, r *http.Request) (Request, stream, error)
	// checkModel returns the API's error for a model that it does not have.
	checkModel(name string) *apiError
	errorBody(e *apiError) object
	// reported returns what the API says of a usage at the start and at the end of a reply.
	reported(u Usage) (opening, final Usage)
}

// A stream writes one reply: open, then at most one text, then finish.
type stream interface {
	open(id string, u Usage)
	text(text string)
	finish(calls []toolCall, u Usage)
}

func (s *Server) handler(serving context.Context, p protocol) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		request, out, err := p.decode(w, r)
		if err != nil {
			writeError(w, p, &apiError{status: http.StatusBadRequest, message: err.Error()})
			return
		}
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(serving, cancel)()

		turn, entry := s.register(p, request)
		if turn.failure != nil {
			// OpenCode 2 shortens no back-off, and would retry for a minute and a half.
			if request.fromOpenCode2 && !turn.failure.passes && s.Ledger().isRetry(entry) {
				w.Header().Set("X-Should-Retry", "false")
			}
			writeError(w, p, turn.failure)
			return
		}
		if headers := s.quotaHeaders.Load(); headers != nil {
			maps.Copy(w.Header(), *headers)
		}
		record := func(mutate func(*Request)) { s.update(func() { mutate(&s.ledger[entry]) }) }
		opening, final := p.reported(*cmp.Or(turn.usage, &DefaultUsage))

		record(func(r *Request) { r.Usage = opening })
		if messages, ok := out.(*anthropicStream); ok {
			messages.verdict = turn.verdict
		}
		out.open(turn.id, opening)
		if !turn.play(ctx, out, func() { record(func(r *Request) { r.Held = true }) }) {
			record(func(r *Request) { r.Held, r.End = false, time.Now() })
			return
		}
		// Recorded first, so that a client which has its reply finds it in the ledger.
		record(func(r *Request) { r.Held, r.End, r.Usage, r.Completed = false, time.Now(), final, true })
		out.finish(turn.calls(p.tools(request)), final)
	}
}

// register enters a request in the ledger, and returns the turn that answers it.
// That turn has a failure only if this request is to fail.
func (s *Server) register(p protocol, r Request) (turn Turn, entry int) {
	s.update(func() {
		turn = s.chooseTurnLocked(p, &r)
		turn.id = cmp.Or(turn.id, "msg_"+rand.Text())
		r.ID, r.Status, r.Start = turn.id, http.StatusOK, time.Now()
		if turn.failure != nil {
			r.Status, r.End = turn.failure.status, r.Start
		}
		entry = len(s.ledger)
		s.ledger = append(s.ledger, r)
	})
	return turn, entry
}

// chooseTurnLocked picks a request's turn, and notes its script and place in r.
func (s *Server) chooseTurnLocked(p protocol, r *Request) Turn {
	turn := Say(Title)
	if !r.Side {
		script, place := s.scripts.find(r.Messages)
		r.Script, r.Turn, turn = script.phrase, place, script.turn(place)
	}
	if !slices.Contains([]string{LargeModel, SmallModel, PatchModel}, r.Model) {
		if unknown := p.checkModel(r.Model); unknown != nil {
			return Turn{failure: unknown}
		}
	}
	if s.quota.refuses(s.ledger) {
		return Exhausted(s.quota.reset)
	}
	if turn.failure != nil {
		earlier := s.ledger.For(r.Script).Where(func(e Request) bool { return e.Turn == r.Turn })
		if !turn.failure.appliesTo(*r, earlier) {
			turn.failure = nil
		}
	}
	return turn
}

// play takes a reply through its delay, text and gate, and reports whether the client stayed.
func (t Turn) play(ctx context.Context, out stream, onHold func()) bool {
	select {
	case <-time.After(t.delay):
	case <-ctx.Done():
		return false
	}
	if t.text != "" {
		out.text(t.text)
	}
	if t.gate != nil {
		onHold()
		select {
		case <-t.gate.released:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

func (t Turn) calls(b toolbox) []toolCall {
	calls := make([]toolCall, len(t.actions))
	for i, action := range t.actions {
		calls[i] = action(b)
	}
	return calls
}

func writeError(w http.ResponseWriter, p protocol, e *apiError) {
	if !e.reset.IsZero() {
		writeExhausted(w, p, e)
		return
	}
	// Left to its own back-off, OpenCode takes over a minute to give up.
	w.Header().Set("Retry-After-Ms", "1")
	writeJSON(w, e.status, p.errorBody(e))
}
