package codex

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// listTimeout is all that a daemon which hangs can cost one look.
	listTimeout = 300 * time.Millisecond
	// idleTimeout is how long a connection outlasts the last look.
	idleTimeout = 10 * time.Second
	// parallelReads keeps well below the number of calls at which the daemon refuses more.
	parallelReads = 8
)

// threadCache follows the threads of one daemon. Reading a thread costs the
// daemon milliseconds, so it stays connected and reads again only those of
// which it is notified. Its methods are for one goroutine at a time.
type threadCache struct {
	client    *rpcClient
	pid       int
	idleTimer *time.Timer

	mu      sync.Mutex // guards threads against the client's reader
	threads map[string]*liveThread
}

// list returns those of some threads that the daemon holds, as far as it tells in time.
func (w *threadCache) list(ctx context.Context, home string, wanted map[string]lockFile) []liveThread {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	var loaded struct{ Data []string }
	if w.connect(ctx, home) != nil || w.client.call(ctx, "thread/loaded/list", fields{}, &loaded) != nil {
		return nil
	}

	found := make([]liveThread, len(loaded.Data))
	slots := make(chan struct{}, parallelReads)
	var reads sync.WaitGroup
	for i, id := range loaded.Data {
		if _, ok := wanted[id]; !ok {
			continue
		}
		entry := w.entry(id)
		if found[i] = *entry; entry.ID != "" {
			continue
		}
		slots <- struct{}{}
		reads.Go(func() {
			defer func() { <-slots }()
			*entry = w.read(ctx, id)
			found[i] = *entry
		})
	}
	reads.Wait()
	return slices.DeleteFunc(found, func(t liveThread) bool { return t.ID == "" || t.Status.Type == "notLoaded" })
}

func (w *threadCache) connect(ctx context.Context, home string) error {
	if w.client != nil && w.idleTimer.Stop() && !w.client.isClosed() {
		w.idleTimer.Reset(idleTimeout)
		return nil
	}
	if w.client != nil {
		w.client.close()
	}
	var err error
	w.threads = map[string]*liveThread{}
	if w.client, w.pid, err = dialDaemon(ctx, home, w.invalidate); err != nil {
		return err
	}
	w.idleTimer = time.AfterFunc(idleTimeout, w.client.close)
	return nil
}

// entry returns the place for a thread's description. A notification drops
// the place, so a reading that it overtakes is not kept.
func (w *threadCache) entry(id string) *liveThread {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.threads[id] == nil {
		w.threads[id] = &liveThread{}
	}
	return w.threads[id]
}

func (w *threadCache) invalidate(message rpcMessage) {
	var about struct{ ThreadID string }
	if strings.HasPrefix(message.Method, "thread/") && json.Unmarshal(message.Params, &about) == nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.threads, about.ThreadID)
	}
}

// read returns a thread, or else the zero value.
func (w *threadCache) read(ctx context.Context, id string) liveThread {
	thread, err := readThread(ctx, w.client, id)
	// The daemon subscribes every client to a new subagent, and keeps a thread loaded for its subscribers.
	if err == nil && thread.Parent != "" {
		err = w.client.call(ctx, "thread/unsubscribe", fields{"threadId": id}, nil)
	}
	if err != nil {
		return liveThread{}
	}
	return thread
}
