package client

import (
	"context"

	"covey/internal/model"
)

// Telemetry says how the sending of traces has gone.
func (c *Client) Telemetry(ctx context.Context) (model.TelemetryStatus, error) {
	return call[model.TelemetryStatus](ctx, c, get("telemetry"))
}

// Export sends the tree that a run is in to a collector.
func (c *Client) Export(ctx context.Context, ref string, req model.ExportRequest) (model.Export, error) {
	return call[model.Export](ctx, c, post(req, "runs", ref, "export"))
}
