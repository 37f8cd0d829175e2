package api

import (
	"context"
	"net/http"
	"path/filepath"
	"runtime"
	"runtime/metrics"

	"github.com/danielgtaylor/huma/v2"

	"covey/internal/model"
	"covey/internal/store"
	"covey/internal/sys/statedir"
	"covey/internal/text"
)

func (s *Server) daemonRoutes(api huma.API) {
	route(api, http.MethodGet, "/daemon", "getDaemon", "Describe the daemon", s.getDaemon)
}

type daemonInput struct {
	GC bool `query:"gc" doc:"Collect garbage first, so that heap_bytes is only what the daemon holds on to."`
}

func (s *Server) getDaemon(ctx context.Context, in *daemonInput) (info model.DaemonInfo, err error) {
	if in.GC {
		runtime.GC()
		runtime.GC() // a sync.Pool keeps its buffers through one
	}
	info = s.Info
	info.Workers = s.Pool.Workers()
	info.Damaged = store.DamagedFiles(statedir.Dir(info.Home).Store())
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(heap)
	info.Goroutines, info.HeapBytes = runtime.NumGoroutine(), heap[0].Value.Uint64()
	info.Seq, err = s.Store.Seq(ctx)
	return info, err
}

type stopInput struct {
	Force bool `query:"force" doc:"Cancel the workers, if there are any."`
}

func (s *Server) stopDaemon(_ context.Context, in *stopInput) (model.DaemonInfo, error) {
	info := s.Info
	info.Workers = s.Pool.Workers()
	if !in.Force && !s.Pool.Drain() {
		work := text.Plural(info.Workers, "live worker")
		if info.Workers == 0 {
			work = "a worktree that it is landing or removing"
		}
		return info, model.Conflict("the daemon has %s", work).WithFix("Wait for the work to end, or cancel it with --force.")
	}
	s.Stop()
	return info, nil
}

// restartDaemon answers, with the old daemon, once the work is at rest. The new one has another started_at.
func (s *Server) restartDaemon(ctx context.Context, in *struct{ Body model.RestartRequest }) (model.DaemonInfo, error) {
	if !filepath.IsAbs(in.Body.Program) {
		return model.DaemonInfo{}, model.Invalid("%q is not an absolute path", in.Body.Program).WithFix("Give the whole path of covey.").At("program")
	}
	if in.Body.GraceOrDefault() < 0 {
		return model.DaemonInfo{}, model.Invalid("the grace period is negative").WithFix("Give 0s to interrupt the work at once.").At("grace")
	}
	info := s.Info
	info.Workers = s.Pool.Workers()
	return info, s.Restart(ctx, in.Body)
}
