package scripted

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"slices"
	"time"
)

// Models that every protocol serves, beside its vendor's own.
const (
	LargeModel = "large"
	SmallModel = "small"
)

// A protocol is one model API, and the tools of the harness that speaks it.
type protocol interface {
	// tools returns the toolbox of the harness that made a request.
	tools(r Request) toolbox
	// decode reads a request, and prepares the stream that would answer it.
	decode(w http.ResponseWriter, r *http.Request) (Request, stream, error)
	// checkModel returns the API's error for a model that it does not have.
	checkModel(name string) *fault
	errorBody(f *fault) object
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
			writeFault(w, p, &fault{status: http.StatusBadRequest, message: err.Error()})
			return
		}
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(serving, cancel)()

		turn, entry := s.admit(p, request)
		if turn.fault != nil {
			writeFault(w, p, turn.fault)
			return
		}
		record := func(alter func(*Request)) { s.change(func() { alter(&s.ledger[entry]) }) }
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

// admit enters a request in the ledger, and returns the turn that answers it.
// That turn has a fault only if this request is to fail.
func (s *Server) admit(p protocol, r Request) (turn Turn, entry int) {
	s.change(func() {
		turn = s.choose(p, &r)
		turn.id = cmp.Or(turn.id, "msg_"+rand.Text())
		r.ID, r.Status, r.Start = turn.id, http.StatusOK, time.Now()
		if turn.fault != nil {
			r.Status, r.End = turn.fault.status, r.Start
		}
		entry = len(s.ledger)
		s.ledger = append(s.ledger, r)
	})
	return turn, entry
}

// choose picks a request's turn, and notes its script and place in r.
func (s *Server) choose(p protocol, r *Request) Turn {
	turn := Say(Title)
	if !r.Side {
		script, place := s.scripts.find(r.Messages)
		r.Script, r.Turn, turn = script.phrase, place, script.turn(place)
	}
	if !slices.Contains([]string{LargeModel, SmallModel}, r.Model) {
		if f := p.checkModel(r.Model); f != nil {
			return Turn{fault: f}
		}
	}
	if turn.fault != nil {
		earlier := s.ledger.For(r.Script).Where(func(e Request) bool { return e.Turn == r.Turn })
		if !turn.fault.strikes(*r, earlier) {
			turn.fault = nil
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

func writeFault(w http.ResponseWriter, p protocol, f *fault) {
	// Left to its own back-off, OpenCode takes over a minute to give up.
	w.Header().Set("Retry-After-Ms", "1")
	writeJSON(w, f.status, p.errorBody(f))
}
