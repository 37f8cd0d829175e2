package claude

import (
	"context"
	"slices"

	"covey/internal/harness/format/jsonl"
)

// shortestID is the length below which a message id cannot be relied on to be unique.
const shortestID = 16

// response is one reply of the model, which has a line for each of its blocks.
// Its message id names it, unless a relay has given that id to others too. Then
// the uuid of its first line is added, which a stream, a transcript and a fork
// all share. Its fields are kept in the position.
type response struct {
	ID string `json:"id,omitempty"`
	// Line is the uuid of the first line.
	Line string `json:"line,omitempty"`
	// Repeated says that the response before had the same id.
	Repeated bool `json:"repeated,omitempty"`

	// These tell the next response in a transcript from one more line of this.
	Request string `json:"request,omitempty"`
	// Context is the size of the request, and Final says that it is the last word on that.
	Context int64 `json:"context,omitempty"`
	Final   bool  `json:"final,omitempty"`
	// Answered says that a user line has followed, and Prompted that it was no tool's result.
	Answered bool `json:"answered,omitempty"`
	Prompted bool `json:"prompted,omitempty"`
}

func (r *response) hasShortID() bool { return len(r.ID) < shortestID }

func (r *response) isAmbiguous() bool { return r.Repeated || r.hasShortID() }

// callID names one of the response's calls. With a deduplication key, the call replaces
// the one that stood for all responses with this id in an older store.
func (r *response) callID(suffix string) (id, dedupKey string) {
	plain := Name + ":" + r.ID + suffix
	switch {
	case r.Line == r.ID || !r.isAmbiguous():
		return plain, ""
	case r.hasShortID():
		return plain + "@" + r.Line, plain
	}
	return plain + "@" + r.Line, "" // the first with the id has kept the plain name
}

// addUserLine takes in a user line of a transcript.
func (r *response) addUserLine(e *entry) {
	isResult := slices.ContainsFunc(e.parts, func(p part) bool { return p.kind.Is("tool_result") })
	r.Answered = true
	if !isResult && !e.meta {
		r.Prompted = true
	}
}

// addAssistantLine takes in an assistant line of a transcript, and reports whether it begins another response.
func (r *response) addAssistantLine(id, line string, e *entry) (isNew bool) {
	request := e.requestRef
	if len(request) == 0 {
		request = e.requestID
	}
	isNew = id != r.ID || line != r.Line && r.endsBefore(e, request.Is(r.Request))
	if isNew {
		*r = response{ID: id, Line: line, Repeated: id == r.ID, Request: request.String()}
	}
	r.Context, r.Final = e.usage.context(), len(e.stopReason) > 0
	r.Answered, r.Prompted = false, false
	return isNew
}

// endsBefore reports whether a line with the response's id is of another. A
// tool's result proves nothing: a tool may return while the model still writes.
func (r *response) endsBefore(e *entry, sameRequest bool) bool {
	isNamed := len(e.requestRef)+len(e.requestID) > 0 && r.Request != ""
	hasGrown := e.usage.context() != r.Context
	switch {
	case isNamed && len(e.requestRef) > 0:
		return !sameRequest
	case !r.Answered:
		return false
	case isNamed && !sameRequest:
		return true
	case r.hasShortID():
		return r.Prompted || hasGrown || len(e.parts) == 0 || !e.parts[0].kind.Is("tool_use")
	}
	return !isNamed && (r.Prompted || hasGrown && r.Final)
}

// lastMessageID returns the id of a transcript's latest response, if it has one.
func lastMessageID(ctx context.Context, path string) (id string) {
	var e entry
	_ = jsonl.Lines(ctx, path, func(line []byte, _ int) error { // Claude Code reports a transcript that cannot be read
		if e.parse(line) && e.kind.Is("assistant") && !e.isSynthetic() && !e.sidechain {
			id = e.messageID.Reuse(id)
		}
		return nil
	})
	return id
}
