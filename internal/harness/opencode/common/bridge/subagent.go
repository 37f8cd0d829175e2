package bridge

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"sync"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
)

// killTimeout is what is left of a stop's three seconds after the wait for the session's end.
const killTimeout = time.Second

// Link makes a session in a user's process a worker. If it closes, as when the daemon dies, the plugin stops the worker.
type Link struct {
	client      common.Client
	query       string
	closeStream context.CancelFunc
	following   sync.WaitGroup
}

// Attach opens a link, which the caller must Close, and has follow read the session's events.
func Attach(ctx context.Context, c common.Client, sessionID, runID string, follow func(stream io.Reader)) (*Link, error) {
	// The stream outlives ctx, to tell of the stop.
	streamCtx, closeStream := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, closeStream)()
	l := &Link{client: c, query: "?" + url.Values{"session": {sessionID}, "run": {runID}}.Encode(), closeStream: closeStream}
	stream, err := c.Open(streamCtx, http.MethodGet, "/covey/events"+l.query, nil)
	if err != nil {
		closeStream()
		return nil, err
	}
	l.following.Go(harness.Contained(func() {
		defer stream.Close()
		follow(stream)
	}))
	return l, nil
}

// Admit lets the model call with a ticket go ahead.
func (l *Link) Admit(ctx context.Context, ticket string) error {
	return l.client.Call(ctx, http.MethodPost, "/covey/admit"+l.query+"&ticket="+url.QueryEscape(ticket), nil, nil)
}

// Kill ends the worker's processes.
func (l *Link) Kill() {
	ctx, cancel := context.WithTimeout(context.Background(), killTimeout)
	defer cancel()
	_ = l.client.Call(ctx, http.MethodPost, "/covey/kill"+l.query, nil, nil) // the close does it too
}

// Close ends the link, and waits for follow to return.
func (l *Link) Close() {
	l.closeStream()
	l.following.Wait()
}

// Explain replaces an error that comes of the death of a client's process with that cause.
func Explain(ctx context.Context, c common.Client, err error) error {
	if common.IsOutcome(err) {
		return err
	}
	if _, broken := errors.AsType[*url.Error](c.Call(ctx, http.MethodGet, "/", nil, nil)); broken {
		return common.FaultWithFix(harness.CauseTask, "the OpenCode process of its parent has ended", "Open the parent session again.")
	}
	return err
}

// Catalog returns the models that can be called from a client's directory.
func Catalog(ctx context.Context, c common.Client) (available common.Catalog, err error) {
	err = c.Call(ctx, http.MethodGet, "/covey/catalog", nil, &available)
	return available, err
}
