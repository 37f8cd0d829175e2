package codex

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
)

// execWire answers one command/exec, and keeps its parameters.
type execWire struct {
	result  string
	params  fields
	replies chan []byte
}

func (w *execWire) write(_ context.Context, message []byte) error {
	var request rpcMessage
	if err := json.Unmarshal(message, &request); err != nil {
		return err
	}
	w.replies <- fmt.Appendf(nil, `{"id":%s,"result":%s}`, request.ID, w.result)
	return json.Unmarshal(request.Params, &w.params)
}

func (w *execWire) read() ([]byte, error) {
	if reply, open := <-w.replies; open {
		return reply, nil
	}
	return nil, io.EOF
}

func (w *execWire) close() { close(w.replies) }

func TestReadRunsReadOnlyAndTellsHowItEnded(t *testing.T) {
	for result, want := range map[string]string{
		`{"exitCode":1}`:                "Nothing found.",
		`{"exitCode":124}`:              "Cut short",
		`{"exitCode":137}`:              "status 137",
		`{"exitCode":2,"stderr":"why"}`: "why",
	} {
		wire := &execWire{result: result, replies: make(chan []byte, 1)}
		r := fileReader{client: newRPCClient(wire, nil)}
		output, err := r.run(t.Context(), readCall{Tool: searchTool, target: "."})
		r.client.close()

		if got := fmt.Sprint(output, err); !strings.Contains(got, want) {
			t.Errorf("%s gives %q, want %q", result, got, want)
		}
		check(t, "the sandbox", wire.params["sandboxPolicy"], any(fields{"type": "readOnly"}))
	}
}
