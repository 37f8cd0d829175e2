// Package delegate lets a session start workers through tools, under its
// recursion settings, and supervises them on its behalf: it ends them with
// their parent, shows them in its harness, and wakes it with their results.
package delegate

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"sync"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/run/plan"
	"covey/internal/run/pool"
	"covey/internal/run/tools"
	"covey/internal/store"
)

// SettingsFunc reads the settings that apply in a directory.
type SettingsFunc func(ctx context.Context, env model.Env, dir string) (*config.Settings, error)

// TraceFunc hears of each caller before its work starts: the stored run that it
// continues or starts work under, if any, and the ids of the runs that it adds
// there. It returns the traceparent to store with a new tree, and what is wrong
// with the caller's variables.
type TraceFunc func(ctx context.Context, env model.Env, under string, added ...string) (traceparent string, warnings []string)

// Config is what delegation works with.
type Config struct {
	Store    *store.Store
	Pool     *pool.Pool
	Planner  plan.Planner
	Index    Transcripts
	Sessions Sessions
	Settings SettingsFunc
	Trace    TraceFunc
	// Shutdown, if set, ends as the daemon stops or restarts. Tools then stop waiting.
	Shutdown context.Context
	Log      *slog.Logger
}

// Service carries out tool calls. It is safe for concurrent use.
type Service struct {
	store    *store.Store
	pool     *pool.Pool
	planner  plan.Planner
	index    Transcripts
	sessions Sessions
	settings SettingsFunc
	trace    TraceFunc
	log      *slog.Logger
	handlers map[string]handler

	// lifetime ends all that supervisors do. The end of staying lets each finish its pass.
	lifetime, staying, shutdown context.Context
	stop, leave                 context.CancelFunc
	goroutines                  sync.WaitGroup

	mu          sync.Mutex
	supervisors map[string]*supervisor // by parent
	// programs holds the process of each watched session that has delegated, by run id.
	programs map[string]process
}

type handler func(ctx context.Context, from *Caller, arguments json.RawMessage) (any, error)

// Start returns a service with the task tools. The caller must Close it.
func Start(ctx context.Context, c Config) *Service {
	s := &Service{
		store: c.Store, pool: c.Pool, planner: c.Planner, index: c.Index, sessions: c.Sessions, settings: c.Settings, trace: c.Trace, log: c.Log,
		handlers: map[string]handler{}, supervisors: map[string]*supervisor{}, programs: map[string]process{},
	}
	s.lifetime, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.staying, s.leave = context.WithCancel(s.lifetime)
	s.shutdown = cmp.Or(c.Shutdown, s.lifetime)
	Handle(s, tools.TaskStart, s.taskStart)
	Handle(s, tools.TaskAwait, s.taskAwait)
	Handle(s, tools.TaskPeek, s.taskPeek)
	Handle(s, tools.TaskSend, s.taskSend)
	Handle(s, tools.TaskList, s.taskList)
	Handle(s, tools.TaskCancel, s.taskCancel)
	return s
}

// Close stops supervising workers.
func (s *Service) Close() error {
	s.stop()
	s.goroutines.Wait()
	return nil
}

// Handle says what carries out a tool. It is for use before the first call.
func Handle[In any](s *Service, name string, handle func(context.Context, *Caller, In) (any, error)) {
	s.handlers[name] = func(ctx context.Context, from *Caller, arguments json.RawMessage) (any, error) {
		var in In
		decoder := json.NewDecoder(bytes.NewReader(arguments))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&in); err != nil && len(arguments) > 0 {
			return nil, model.Invalid("the arguments do not fit %s: %v", name, err).WithFix("Call it as its schema says.")
		}
		return handle(ctx, from, in)
	}
}

// Call carries out a tool call. What goes wrong is a result too, for the model to act on.
// isWorker says that the call comes from among the processes of covey's workers.
func (s *Service) Call(ctx context.Context, name string, call model.ToolCall, isWorker bool) model.ToolResult {
	result, err := s.call(ctx, name, call, isWorker)
	var text bytes.Buffer
	if err == nil {
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(result)
	}
	if err != nil {
		return model.ToolResult{Text: model.AsError(err).Sentences(), IsError: true}
	}
	return model.ToolResult{Text: string(bytes.TrimSpace(text.Bytes()))}
}

func (s *Service) call(ctx context.Context, name string, call model.ToolCall, isWorker bool) (any, error) {
	handle := s.handlers[name]
	if handle == nil {
		return nil, model.NotFound("covey has no tool %q", name).WithFix(`If covey was upgraded, run "covey setup" and restart this session.`)
	}
	from, err := s.identify(ctx, call, isWorker)
	if err != nil {
		return nil, err
	}
	if from.IsWorker() && !slices.Contains(from.assignment.CoveyTools, name) {
		return nil, from.refusal(name)
	}
	return handle(ctx, from, call.Arguments)
}
