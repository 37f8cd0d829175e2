package telemetry

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"time"

	tracepb "go.opentelemetry.io/proto/slim/otlp/trace/v1"

	"covey/internal/model"
	"covey/internal/text"
)

const endpointFix = `Set OTEL_EXPORTER_OTLP_ENDPOINT, as to http://localhost:4318, or "telemetry.endpoint" in your covey.json.`

// Export sends the whole tree that a run is in, as it stands, to a caller's
// collector. The caller's traceparent is the parent of a tree that has none.
func (e *Exporter) Export(ctx context.Context, runID string, env model.Env) (report model.Export, err error) {
	if name := disabledBy(env); name != "" {
		return report, model.Invalid("%s switches traces off", name).WithFix("Unset it for this command.")
	}
	to, err := e.destination(env)
	if err != nil {
		return report, err
	}
	if to == nil {
		return report, model.Invalid("no collector is set").WithFix(endpointFix)
	}
	lineage, err := e.store.Lineage(ctx, runID)
	if err != nil {
		return report, err
	}
	if err := lineage[0].CheckLocal(); err != nil {
		return report, err
	}
	tree, err := e.store.Tree(ctx, lineage[0].ID)
	if err != nil {
		return report, err
	}
	report = model.Export{RunID: tree[0].ID, Endpoint: to.String(), Runs: len(tree)}

	c := newClient(to)
	defer c.close()
	out := batch{send: func(spans []*tracepb.Span, _ []spanSource) error {
		if err := e.sendThrottled(ctx, c, spans); err != nil {
			return exportError(err, report.Spans)
		}
		report.Spans += len(spans)
		report.TraceID = hex.EncodeToString(spans[0].TraceId)
		return nil
	}}
	for _, run := range tree {
		t, err := e.store.Traced(ctx, run.ID)
		if err != nil {
			return report, err
		}
		if !t.Run().Status.Ended() {
			report.LiveRuns++
		}
		t.Traceparent = cmp.Or(t.Traceparent, traceparentOf(env))
		sources := spanSources(t, true)
		if err := out.add(e.newSpanBuilder(ctx, t, sources, to.content), sources); err != nil {
			return report, err
		}
	}
	err = out.flush()
	return report, err
}

// sendThrottled sends spans, and retries only if the collector asks for a short wait.
// A person waits for Export, and should hear of any other failure at once.
func (e *Exporter) sendThrottled(ctx context.Context, c *client, spans []*tracepb.Span) error {
	const maxWait = 30 * time.Second
	for attempt := 1; ; attempt++ {
		err := e.send(ctx, c, spans)
		rejected, ok := errors.AsType[*rejection](err)
		if !ok || !rejected.throttled || rejected.retryAfter > maxWait || attempt == maxAttempts {
			return err
		}
		select {
		case <-time.After(backoff(attempt, err)):
		case <-ctx.Done():
			return err
		}
	}
}

// exportError reports a failure of the collector's, which is not an error in the call.
func exportError(cause error, taken int) error {
	problem := &model.Error{Code: model.CodeInternal, Message: cause.Error()}
	if taken > 0 {
		problem.Message += ", after it had taken " + text.Plural(taken, "span")
	}
	return problem.WithFix("Check the collector, and its endpoint, protocol and headers. Then export again: the ids stay the same.")
}
