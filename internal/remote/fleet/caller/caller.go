// Package caller shows a fleet to a daemon as if it were a host: it serves the part of covey's API that a link carries.
//
// A batch and its tasks are runs, whose ids follow from the batch's. The package reads all from Temporal but a note
// with this machine's paths, and the daemon's cursor says what has been told. A batch's end is told after those of its tasks.
package caller

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"covey/internal/model"
	"covey/internal/remote/fleet"
	"covey/internal/remote/fleet/batch"
	"covey/internal/sys/wakeup"
)

const (
	// callTimeout bounds a step with Temporal. A query may first wait 5 s for a worker that has gone.
	callTimeout = 15 * time.Second
	// keepAlive is the longest time between two pages.
	keepAlive = 4 * time.Second
)

// Server answers one daemon. Some worker must poll batch.WorkflowQueue.
type Server struct {
	conn    *fleet.Conn
	batches batch.Client
	notes   notes
	log     *slog.Logger
	news    news
	// sizes caches how many tasks each batch has, since its prompts may be a megabyte.
	sizes sync.Map
}

// New returns the server of a fleet, which keeps its notes in a folder.
func New(conn *fleet.Conn, folder string, log *slog.Logger) *Server {
	return &Server{conn: conn, batches: batch.Client{Temporal: conn.Client}, notes: notes(folder), log: log, news: news{wake: wakeup.New()}}
}

// Handler returns the routes.
func (s *Server) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/v1/changes", s.streamChanges)
	mux.Handle("GET /api/v1/fleet", route(s.status))
	mux.Handle("POST /api/v1/runs", route(s.start))
	mux.Handle("POST /api/v1/runs/{id}/resume", route(s.resume))
	mux.Handle("POST /api/v1/runs/{id}/cancel", route(s.cancel))
	mux.Handle("POST /api/v1/asks/{id}/answer", route(s.answer))
	mux.Handle("GET /api/v1/runs/{id}/steps", route(s.listSteps))
	mux.Handle("GET /api/v1/runs/{id}/trace", route(s.tracePage))
	mux.Handle("GET /api/v1/runs/{id}/text", route(s.stepText))
	mux.Handle("GET /api/v1/runs/{id}/find", route(s.findSteps))
	mux.Handle("POST /api/v1/runs/{id}/messages", refuse("a task on the fleet takes no message",
		`Start a new task, or use "covey send" on the machine that has its worker; "covey show" names both.`))
	mux.Handle("/", refuse("that cannot be done with a run on the fleet",
		`Do it on the machine that has its worker; "covey show" names both.`))
	return mux
}

// route serves a function's result as JSON.
func route[T any](handle func(context.Context, *http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), callTimeout)
		defer cancel()
		if result, err := handle(ctx, r); err != nil {
			writeError(w, err)
		} else {
			writeJSON(w, http.StatusOK, result)
		}
	}
}

func refuse(message, fix string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		writeError(w, model.Invalid("%s", message).WithFix("%s", fix))
	}
}

func writeError(w http.ResponseWriter, err error) {
	problem := model.AsError(err)
	statuses := map[model.Code]int{
		model.CodeInvalid: http.StatusBadRequest, model.CodeNotFound: http.StatusNotFound,
		model.CodeRefused: http.StatusForbidden, model.CodeConflict: http.StatusConflict,
	}
	writeJSON(w, cmp.Or(statuses[problem.Code], http.StatusInternalServerError), problem)
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only if the daemon has left
}

func readJSON[T any](r *http.Request) (body T, _ error) {
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		return body, model.Invalid("covey-fleet cannot read the request: %v", err).WithFix("Install covey and covey-fleet from the same release.")
	}
	return body, nil
}

// explain words an error of Temporal's about one batch. It returns nil for nil.
func (s *Server) explain(batchID string, err error) error {
	switch _, isWorded := errors.AsType[*model.Error](err); {
	case err == nil || isWorded:
		return err
	case isNotFound(err):
		return model.NotFound("Temporal no longer has batch %s", model.ShortID(batchID)).
			WithFix("It forgets a batch once the namespace's retention period has passed. Its machines keep the workers' own runs.")
	}
	return s.unreachable(err)
}

func (s *Server) unreachable(err error) error {
	return model.AsError(fmt.Errorf("cannot reach Temporal at %s: %w", s.conn.Address, err)).WithFix("Check that the server runs, and the network to it.")
}

// read returns a batch and all of its progress.
func (s *Server) read(ctx context.Context, id string) (tree, batch.Progress, error) {
	spec, err := s.batches.Spec(ctx, id)
	if err != nil {
		return tree{}, batch.Progress{}, err
	}
	spec.ID = id // whatever it says
	t, err := newTree(spec)
	if err != nil {
		return t, batch.Progress{}, err
	}
	if t.FleetNote, err = s.notes.get(id); err != nil { // the work can land without it
		s.log.Warn("where a batch was started cannot be read", "batch", id, "error", err)
	}
	progress, err := s.batches.Progress(ctx, id, 0)
	return t, progress, err
}

// streamChanges sends a feed's pages. While that is silent it repeats the last cursor, and when that fails the stream ends.
func (s *Server) streamChanges(w http.ResponseWriter, r *http.Request) {
	ctx, stop := context.WithCancel(r.Context())
	pages, ended := make(chan model.Changes), make(chan error, 1)
	f := &feed{Server: s, cursor: parseCursor(r.URL.Query().Get("cursor")), followed: map[string]*followed{}}
	f.send = func(page model.Changes) error {
		select {
		case pages <- page:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	var running sync.WaitGroup
	running.Go(func() { ended <- f.run(ctx) })
	defer running.Wait()
	defer stop()

	var page model.Changes
	var silence <-chan time.Time // nil until Temporal has answered
	for {
		select {
		case page = <-pages:
		case <-silence:
			page = model.Changes{Cursor: page.Cursor}
		case err := <-ended:
			if silence == nil {
				writeError(w, err)
			}
			return
		}
		if json.NewEncoder(w).Encode(page) != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
		silence = time.After(keepAlive)
	}
}

// news holds the batches that this process has just changed, which the feed then reads at once.
type news struct {
	mu   sync.Mutex
	ids  []string
	wake wakeup.Signal
}

func (n *news) add(id string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.ids = append(n.ids, id)
	n.wake.Notify()
}

func (n *news) take() (ids []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	ids, n.ids = n.ids, nil
	return ids
}
