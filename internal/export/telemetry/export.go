package telemetry

import (
	"cmp"
	"context"
	"encoding/hex"

	tracepb "go.opentelemetry.io/proto/slim/otlp/trace/v1"

	"covey/internal/model"
	"covey/internal/text"
)

const endpointFix = `Set OTEL_EXPORTER_OTLP_ENDPOINT, as to http://localhost:4318, or "telemetry.endpoint" in your covey.json.`

// Export sends the whole tree that a run is in, as it stands, to a caller's
// collector. The caller's traceparent is the parent of a tree that has none.
func (e *Exporter) Export(ctx context.Context, runID string, env model.Env) (report model.Export, err error) {
	if name := switchedOff(env); name != "" {
		return report, model.Invalid("%s switches traces off", name).WithFix("Unset it for this command.")
	}
	to, err := e.destination(env)
	if err != nil {
		return report, err
	} else if to == nil {
		return report, model.Invalid("no collector is set").WithFix(endpointFix)
	}
	lineage, err := e.Store.Lineage(ctx, runID)
	if err != nil {
		return report, err
	}
	tree, err := e.Store.Tree(ctx, lineage[0].ID)
	if err != nil {
		return report, err
	}
	report = model.Export{RunID: tree[0].ID, Endpoint: to.String(), Runs: len(tree)}

	c := dial(to)
	defer c.close()
	out := batch{send: func(spans []*tracepb.Span, _ []part) error {
		if err := c.send(ctx, spans); err != nil {
			e.fail(c.String(), err)
			return unsent(err, report.Spans)
		}
		e.succeed(c.String(), len(spans))
		report.Spans, report.TraceID = report.Spans+len(spans), hex.EncodeToString(spans[0].TraceId)
		return nil
	}}
	for _, run := range tree {
		t, err := e.Store.Traced(ctx, run.ID)
		if err != nil {
			return report, err
		}
		if !t.Run().Status.Ended() {
			report.LiveRuns++
		}
		t.Traceparent = cmp.Or(t.Traceparent, traceparentOf(env))
		parts := partsOf(t, true)
		if err := out.add(e.narrate(ctx, t, parts, to.content), parts); err != nil {
			return report, err
		}
	}
	err = out.flush()
	return report, err
}

// unsent words a failure of the collector's, which is no fault of the call.
func unsent(cause error, taken int) error {
	problem := &model.Error{Code: model.CodeInternal, Message: cause.Error()}
	if taken > 0 {
		problem.Message += ", after it had taken " + text.Plural(taken, "span")
	}
	return problem.WithFix("Check the collector, and its endpoint, protocol and headers. Then export again: the ids stay the same.")
}
