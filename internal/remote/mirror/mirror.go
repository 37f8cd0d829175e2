// Package mirror keeps the store's copy of what a host owns, by following the host's GET /changes.
//
// A page is stored together with its cursor, so a connection may be cut anywhere. What a host sends is
// only data: this package bounds it, and the store lets it change nothing but the host's own copies.
package mirror

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/sync/errgroup"

	"covey/internal/model"
	"covey/internal/store"
)

// silenceLimit is how long a host may send nothing. It owes a page every 5 s.
const silenceLimit = 15 * time.Second

// The reasons for which Follow gives up, beside those of the link and the store.
var (
	ErrSilent      = errors.New("it has sent nothing for " + silenceLimit.String())
	ErrUnsupported = errors.New("its covey is too old to share its runs")
)

// Follow copies the changes of a host that the store has (store.Tx.PutHost), from the stored cursor on, until the link fails or ctx ends.
// It always returns an error. It calls alive after each page that is stored, and so at least every 5 s. Only one may run for a host.
func Follow(ctx context.Context, db *store.Store, host string, link http.RoundTripper, alive func()) error {
	f := follower{db: db, host: host, link: link, alive: alive}
	var checkpoints errgroup.Group
	checkpoints.SetLimit(1)
	defer checkpoints.Wait() //nolint:errcheck // a later write does what one has left undone
	for {
		if err := f.follow(ctx); err != nil && !errors.Is(err, store.ErrCursorMoved) {
			return err
		}
		// History fills the store's log every second or two, and an ask must not wait for that to reach the disk.
		checkpoints.TryGo(func() error { return db.CheckpointBesideWrites(ctx) })
	}
}

type follower struct {
	db    *store.Store
	host  string
	link  http.RoundTripper
	alive func()
}

// follow stores the pages of one response. It returns nil if the last says that more are waiting.
func (f follower) follow(ctx context.Context) error {
	cursor, err := f.db.HostCursor(ctx, f.host)
	if err != nil {
		return err
	}
	requestCtx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(silenceLimit, func() { cancel(ErrSilent) })
	defer silence.Stop()

	body, err := f.request(requestCtx, cursor)
	if err != nil {
		return cmp.Or(context.Cause(requestCtx), err)
	}
	defer body.Close()
	lines := bufio.NewReaderSize(watchedReader{body, silence}, 64<<10)
	for {
		page, err := readPage(lines)
		if err != nil {
			return cmp.Or(context.Cause(requestCtx), err)
		}
		silence.Stop() // a slow disk here is not the host's silence
		if err := f.db.ApplyChanges(ctx, f.host, cursor, page); err != nil {
			return err
		}
		f.alive()
		if page.More {
			return nil
		}
		cursor = page.Cursor
	}
}

func (f follower) request(ctx context.Context, cursor string) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://covey/api/v1/changes?cursor="+url.QueryEscape(cursor), nil)
	if err != nil {
		return nil, err
	}
	resp, err := f.link.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode == http.StatusOK {
		return resp.Body, nil
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusNotFound {
		return nil, ErrUnsupported
	}
	return nil, refusal(resp)
}

// watchedReader gives each read silenceLimit before a timer fires, so a large page may take longer on a slow link.
type watchedReader struct {
	io.Reader
	silence *time.Timer
}

func (r watchedReader) Read(p []byte) (int, error) {
	r.silence.Reset(silenceLimit)
	return r.Reader.Read(p)
}

// refusal returns the error that a response holds, or else its status.
func refusal(resp *http.Response) error {
	var problem model.Error
	if json.NewDecoder(io.LimitReader(resp.Body, 16<<10)).Decode(&problem) == nil && problem.Message != "" {
		return &problem
	}
	return fmt.Errorf("it answers with status %d", resp.StatusCode)
}
