package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"covey/internal/model"
)

func (s *Server) webhookRoutes(api huma.API) {
	route(api, http.MethodGet, "/webhook", "getWebhook", "Say how posting to the webhook has gone", s.getWebhook)
	route(api, http.MethodPost, "/webhook/test", "testWebhook", "Post a message to the webhook", refuseWorkers("post to the webhook", s.testWebhook))
}

func (s *Server) getWebhook(context.Context, *none) (model.WebhookStatus, error) {
	return s.Notifier.WebhookStatus(), nil
}

func (s *Server) testWebhook(ctx context.Context, _ *none) (model.WebhookStatus, error) {
	ctx, cancel := s.untilShutdown(ctx)
	defer cancel()
	err := s.Notifier.TestWebhook(ctx)
	return s.Notifier.WebhookStatus(), err
}
