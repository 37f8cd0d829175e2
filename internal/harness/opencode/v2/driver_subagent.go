package v2

import (
	"context"
	"io"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/bridge"
)

// userServer is the user's service, or a private server of theirs, behind the plugin's socket, as a backend.
type userServer struct{ client common.Client }

func (u userServer) api() common.Client { return u.client }
func (userServer) retire()              {}
func (userServer) release()             {}

func (u userServer) explain(ctx context.Context, err error) error {
	return bridge.Explain(ctx, u.client, err)
}

func (u userServer) catalog(ctx context.Context, dir string) (common.Catalog, error) {
	return bridge.Catalog(ctx, u.client.In(dir))
}

func (userServer) attach(ctx context.Context, s *session, spec harness.Spec) (attachment, error) {
	events := new(eventSource)
	own, leave := events.Subscribe(s.id)
	link, err := bridge.Attach(ctx, s.client, s.id, spec.RunID, func(stream io.Reader) { events.follow(stream, func() {}) })
	if err != nil {
		return attachment{}, err
	}
	detach := func() {
		leave()
		link.Close()
	}
	return attachment{events: own, admit: link.Admit, kill: link.Kill, close: detach}, nil
}
