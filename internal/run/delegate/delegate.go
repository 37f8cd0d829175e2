// Package delegate lets a session start workers through tools, under its
// recursion settings, and looks after them on its behalf: it ends them with
// their parent, shows them in its harness, and wakes it with their results.
package delegate

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"sync"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/pool"
	"covey/internal/run/tools"
	"covey/internal/store"
	"covey/internal/watch/ingest"
	"covey/internal/watch/monitor"
)

// Config is what delegation works with.
type Config struct {
	Store     *store.Store
	Pool      *pool.Pool
	Index     *ingest.Index
	Monitor   *monitor.Monitor
	Harnesses []harness.Harness
	// Settings reads those that apply in a directory.
	Settings func(ctx context.Context, env model.Env, dir string) (*config.Settings, error)
	Log      *slog.Logger
}

// Service carries out tool calls. It is safe for concurrent use.
type Service struct {
	Config
	handlers map[string]handler
	lifetime context.Context
	stop     context.CancelFunc
	watching sync.WaitGroup

	mu       sync.Mutex
	families map[string]*family // by parent
}

type handler func(ctx context.Context, from *Caller, arguments json.RawMessage) (any, error)

// Start returns a service with the task tools. The caller must Close it.
func Start(ctx context.Context, config Config) *Service {
	s := &Service{Config: config, handlers: map[string]handler{}, families: map[string]*family{}}
	s.lifetime, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	Handle(s, tools.TaskStart, s.taskStart)
	Handle(s, tools.TaskAwait, s.taskAwait)
	Handle(s, tools.TaskPeek, s.taskPeek)
	Handle(s, tools.TaskSend, s.taskSend)
	Handle(s, tools.TaskList, s.taskList)
	Handle(s, tools.TaskCancel, s.taskCancel)
	return s
}

// Close stops looking after workers.
func (s *Service) Close() error {
	s.stop()
	s.watching.Wait()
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
