package v2

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"time"

	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/record"
)

type object = map[string]any

// fetch sends a request, and returns the data in its answer.
func fetch[T any](ctx context.Context, c common.Client, method, path string, in any) (T, error) {
	var answer struct{ Data T }
	err := c.Call(ctx, method, path, in, &answer)
	return answer.Data, err
}

const pollInterval = 50 * time.Millisecond

// poll calls try until it is done, or for about as long as timeout, or until ctx ends.
func poll(ctx context.Context, timeout time.Duration, try func() (done bool)) {
	for deadline := time.Now().Add(timeout); !try() && time.Now().Before(deadline); {
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return
		}
	}
}

func sessionPath(id, rest string) string { return "/api/session/" + url.PathEscape(id) + rest }

func experimentalPath(id, rest string) string {
	return "/api/experimental/session/" + url.PathEscape(id) + rest
}

// sessionInfo is what OpenCode keeps of a session beside its messages.
type sessionInfo struct {
	ID       string `json:"id"`
	ParentID string `json:"parentID"`
	// Agent is empty for the default.
	Agent       string   `json:"agent"`
	Location    location `json:"location"`
	Permissions ruleset  `json:"permissions"`
	Metadata    object   `json:"metadata"`
}

type location struct {
	Directory string `json:"directory"`
}

func getSession(ctx context.Context, c common.Client, id string) (sessionInfo, error) {
	return fetch[sessionInfo](ctx, c, http.MethodGet, sessionPath(id, ""), nil)
}

// event is about one session. Its type decides the shape of its data.
type event struct {
	ID      string          `json:"id"`
	Type    string          `json:"type"`
	Created record.Millis   `json:"created"`
	Data    json.RawMessage `json:"data"`
}

func (e event) data() record.Object { return record.Object(e.Data) }

func (e event) sessionID() string {
	if e.Type == "form.created" {
		return e.data().Member("form").Text("sessionID")
	}
	return e.data().Text("sessionID")
}

// eventSource sorts the events of one process by session.
type eventSource struct{ common.EventSource[event] }

// follow passes on the events of an /api/event stream, and ends the source
// with it. It calls connected once no later event can be missed.
func (s *eventSource) follow(stream io.Reader, connected func()) {
	defer s.End()
	for data := range common.EventData(stream) {
		var e event
		switch {
		case json.Unmarshal(data, &e) != nil:
		case e.Type == "server.connected":
			connected()
		default:
			s.Publish(e.sessionID(), e)
		}
	}
}
