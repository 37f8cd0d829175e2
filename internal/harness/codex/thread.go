package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"covey/internal/harness"
	"covey/internal/model"
)

// liveThread is a thread as an app server describes it.
type liveThread struct {
	ID        string       `json:"id"`
	Parent    string       `json:"parentThreadId"`
	Cwd       string       `json:"cwd"`
	Path      string       `json:"path"`
	Name      string       `json:"name"`
	Ephemeral bool         `json:"ephemeral"`
	Status    threadStatus `json:"status"`
	// Source is a word, but for a subagent.
	Source json.RawMessage `json:"source"`
}

// agentName returns what a subagent's parent calls it: its path, or with older models its id.
func (t liveThread) agentName() string {
	var source struct {
		SubAgent struct {
			Spawn struct {
				Path string `json:"agent_path"`
			} `json:"thread_spawn"`
		}
	}
	_ = json.Unmarshal(t.Source, &source) // the id is left
	return cmp.Or(source.SubAgent.Spawn.Path, t.ID)
}

type threadStatus struct {
	Type  string   `json:"type"`
	Flags []string `json:"activeFlags"`
}

func (s threadStatus) isActive() bool { return s.Type == "active" }

func loadedThreads(ctx context.Context, client *rpcClient) (ids []string, _ error) {
	var loaded struct{ Data []string }
	err := client.call(ctx, "thread/loaded/list", fields{}, &loaded)
	return loaded.Data, err
}

// readThread describes a thread without loading it or subscribing to it.
func readThread(ctx context.Context, client *rpcClient, id string) (liveThread, error) {
	var result struct{ Thread liveThread }
	err := client.call(ctx, "thread/read", fields{"threadId": id}, &result)
	return result.Thread, err
}

// startTurn gives a thread a message, and returns the turn that takes it: a new one, or that which is under way.
func startTurn(ctx context.Context, client *rpcClient, thread, text string) (string, error) {
	var started struct{ Turn struct{ ID string } }
	err := client.call(ctx, "turn/start", fields{"threadId": thread, "input": textInput(text)}, &started)
	return started.Turn.ID, err
}

func textInput(text string) []fields { return []fields{{"type": "text", "text": text}} }

func (s threadStatus) sign(now time.Time) model.Sign {
	sign := model.Sign{Source: model.SourceDaemon, Time: now}
	switch {
	case slices.Contains(s.Flags, "waitingOnApproval"):
		sign.Status, sign.Reason = model.StatusBlocked, string(model.AskPermission)
	case slices.Contains(s.Flags, "waitingOnUserInput"):
		sign.Status, sign.Reason = model.StatusBlocked, string(model.AskQuestion)
	case s.isActive():
		sign.Status = model.StatusRunning
	case s.Type == "idle":
		sign.Status = model.StatusIdle
	case s.Type == "systemError":
		sign.Status = model.StatusFailed
	}
	return sign
}

func (t liveThread) liveSession(daemon int, now time.Time) harness.LiveSession {
	return harness.LiveSession{
		Ref: ref(t.ID), Parent: ref(t.Parent), PID: daemon, Shared: true,
		Cwd: t.Cwd, Title: harness.Label(t.Name), Sign: t.Status.sign(now),
	}
}
