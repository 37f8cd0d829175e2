package codex

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"covey/internal/harness"
)

const (
	// listTimeout bounds the wait for a daemon that hangs.
	listTimeout = 300 * time.Millisecond
	// idleTimeout is how long a connection stays open after its last use.
	idleTimeout = 10 * time.Second
	// parallelReads keeps well below the number of calls at which the daemon refuses more.
	parallelReads = 8
)

// threadCache caches the threads of one daemon. Reading a thread costs the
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
func (c *threadCache) list(ctx context.Context, home string, wanted map[string]lockFile) []liveThread {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	if c.connect(ctx, home) != nil {
		return nil
	}
	loaded, err := loadedThreads(ctx, c.client)
	if err != nil {
		return nil
	}

	found := make([]liveThread, len(loaded))
	slots := make(chan struct{}, parallelReads)
	var reads sync.WaitGroup
	for i, id := range loaded {
		if _, ok := wanted[id]; !ok {
			continue
		}
		entry := c.entry(id)
		if entry.ID != "" {
			found[i] = *entry
			continue
		}
		slots <- struct{}{}
		reads.Go(harness.Contained(func() {
			defer func() { <-slots }()
			*entry = c.read(ctx, id)
			found[i] = *entry
		}))
	}
	reads.Wait()
	return slices.DeleteFunc(found, func(t liveThread) bool { return t.ID == "" || t.Status.Type == "notLoaded" })
}

func (c *threadCache) connect(ctx context.Context, home string) error {
	if c.client != nil && c.idleTimer.Stop() && !c.client.isClosed() {
		c.idleTimer.Reset(idleTimeout)
		return nil
	}
	if c.client != nil {
		c.client.close()
	}
	var err error
	c.threads = map[string]*liveThread{}
	c.client, c.pid, err = dialDaemon(ctx, home, c.invalidate)
	if err != nil {
		return err
	}
	c.idleTimer = time.AfterFunc(idleTimeout, c.client.close)
	return nil
}

// entry returns a thread's slot in the cache, which may be empty. A
// notification drops the slot, so a read that it overtakes is not cached.
func (c *threadCache) entry(id string) *liveThread {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.threads[id] == nil {
		c.threads[id] = &liveThread{}
	}
	return c.threads[id]
}

func (c *threadCache) invalidate(message rpcMessage) {
	var about struct{ ThreadID string }
	if strings.HasPrefix(message.Method, "thread/") && json.Unmarshal(message.Params, &about) == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.threads, about.ThreadID)
	}
}

// read returns a thread, or else the zero value.
func (c *threadCache) read(ctx context.Context, id string) liveThread {
	thread, err := readThread(ctx, c.client, id)
	// The daemon subscribes every client to a new subagent, and keeps a thread loaded for its subscribers.
	if err == nil && thread.Parent != "" {
		err = c.client.call(ctx, "thread/unsubscribe", fields{"threadId": id}, nil)
	}
	if err != nil {
		return liveThread{}
	}
	return thread
}
