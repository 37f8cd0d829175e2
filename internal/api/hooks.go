package api

import (
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/watch/hook"
	"covey/internal/watch/hook/relay"
)

const (
	linesType = "application/jsonl"
	// speakForSession is what no worker may do, since it could lift a halt or feign a session's calls.
	speakForSession = "speak for a watched session"
)

// hookRoutes are for hooks and plugins. Their bodies are not validated: one may be of a newer covey, and cannot be told.
func (s *Server) hookRoutes(api huma.API) {
	route(api, http.MethodPost, "/hooks/{harness}", "takeHook", "Take in a hook's event", s.takeHook, func(o *huma.Operation) {
		o.SkipValidateBody = true
	})
	huma.Register(api, linesOperation[model.HookReply](api, "/hooks/{harness}/input", "takeHookInput", "Take in a hook's input as it is"), s.takeHookInput)
	huma.Register(api, linesOperation[model.Clearance](api, "/gate/{harness}", "passGate", "Take a watched session through a checkpoint"), s.passGate)
	route(api, http.MethodPost, "/statusline/{harness}", "takeStatusLine", "Take in a status line's input as it is",
		refuseWorkers(speakForSession, s.takeStatusLine), func(o *huma.Operation) { o.MaxBodyBytes = relay.MaxStatus })
}

// linesOperation describes a route that is served by streamLines.
func linesOperation[Line any](api huma.API, path, id, summary string) huma.Operation {
	line := api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[Line](), true, "")
	return huma.Operation{
		Method: http.MethodPost, Path: prefix + path, OperationID: id, Summary: summary,
		SkipValidateBody: true, MaxBodyBytes: relay.MaxInput + model.MaxPromptSize,
		Responses: map[string]*huma.Response{"200": {
			Description: "The headers at once, and then this on a line. Another follows a hold, or a reply that waits.",
			Content:     map[string]*huma.MediaType{linesType: {Schema: line}},
		}},
	}
}

// streamLines sends the headers at once, which tells the caller that the daemon is not frozen,
// and then the lines that serve sends. The context ends when the caller has left.
func streamLines[Line any](ctx context.Context, s *Server, serve func(ctx context.Context, send func(Line))) (*huma.StreamResponse, error) {
	if err := refuseWorker(ctx, speakForSession); err != nil {
		return nil, newError(err)
	}
	return &huma.StreamResponse{Body: func(response huma.Context) {
		ctx, cancel := s.untilShutdown(ctx)
		defer cancel()
		_, w := humago.Unwrap(response)
		w.Header().Set("Content-Type", linesType)
		out := &streamWriter{w: w}
		write := func(data []byte) {
			if out.write(data) != nil {
				cancel()
			}
		}
		write(nil)
		serve(ctx, func(line Line) {
			data, _ := json.Marshal(line) // the model's types always encode
			write(append(data, '\n'))
		})
	}}, nil
}

type hookEventInput struct {
	Harness string `path:"harness"`
	Body    model.HookEvent
}

func (s *Server) takeHook(ctx context.Context, in *hookEventInput) (model.HookReply, error) {
	if in.Body.Waits {
		var cancel context.CancelFunc
		ctx, cancel = s.untilShutdown(ctx)
		defer cancel()
	}
	return s.Monitor.Hook(ctx, in.Harness, in.Body)
}

type rawHookInput struct {
	Harness string `path:"harness"`
	Parent  int    `query:"parent" doc:"The process that started the hook."`
	Time    int64  `query:"time" doc:"When the hook ran, in nanoseconds since 1970."`
	RawBody []byte `contentType:"application/octet-stream" doc:"Variables as NAME=value, each followed by a NUL, then another NUL and the input."`
}

func (s *Server) takeHookInput(ctx context.Context, in *rawHookInput) (*huma.StreamResponse, error) {
	env, payload := relay.SplitBody(in.RawBody)
	input := hook.Input{Harness: in.Harness, Payload: payload, Env: env, Parent: in.Parent, Time: time.Unix(0, in.Time)}
	return streamLines(ctx, s, func(ctx context.Context, send func(model.HookReply)) {
		s.Learn(ctx, env)
		hook.Receiver{Harnesses: s.Harnesses, Gate: s.Gate, Monitor: s.Monitor}.Receive(ctx, input, send)
		_ = s.recordGauges(ctx, in.Harness, payload) // the hook has had its reply, and the next turn's makes up for it
	})
}

type statusLineInput struct {
	Harness string `path:"harness"`
	RawBody []byte `contentType:"application/octet-stream"`
}

func (s *Server) takeStatusLine(ctx context.Context, in *statusLineInput) (none, error) {
	return none{}, s.recordGauges(ctx, in.Harness, in.RawBody)
}

func (s *Server) recordGauges(ctx context.Context, harnessName string, payload []byte) error {
	source, ok := harness.Find[harness.GaugeSource](s.Harnesses, harnessName)
	if !ok {
		return nil
	}
	gauges, ok := source.ParseGauges(payload, time.Now())
	if !ok {
		return nil
	}
	return s.gauges.Record(context.WithoutCancel(ctx), s.Store, harnessName, gauges) // the caller has hung up by now
}

type checkpointInput struct {
	Harness string `path:"harness"`
	Body    model.Checkpoint
}

func (s *Server) passGate(ctx context.Context, in *checkpointInput) (*huma.StreamResponse, error) {
	return streamLines(ctx, s, func(ctx context.Context, send func(model.Clearance)) {
		s.Gate.Pass(ctx, in.Harness, callerOf(ctx).env, in.Body, send)
	})
}
