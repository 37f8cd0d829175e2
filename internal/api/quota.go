package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"covey/internal/model"
)

// quotaPace is the least time between a stream's events about the quota.
const quotaPace = 250 * time.Millisecond

func (s *Server) quotaRoutes(api huma.API) {
	route(api, http.MethodGet, "/quota", "getQuota", "List each window of each harness's subscription, with its use", s.getQuota)
}

// getQuota gives a harness without a reading one entry, in which all is unknown, unless it is optional. The hosts' readings follow.
func (s *Server) getQuota(ctx context.Context, in *OnHost) ([]model.Quota, error) {
	ofHosts, err := s.Store.HostQuotas(ctx)
	if err != nil {
		return nil, err
	}
	tracks, err := s.Store.QuotaTracks(ctx)
	quotas, now := []model.Quota{}, time.Now()
	for _, h := range s.Harnesses {
		name, before := h.Info().Name, len(quotas)
		for _, track := range tracks {
			if track.Latest.Harness == name {
				quotas = append(quotas, track.Report(now))
			}
		}
		if len(quotas) == before && !h.Info().Optional {
			quotas = append(quotas, model.Quota{QuotaWindow: model.QuotaWindow{Harness: name}})
		}
	}
	return onHost(*in, append(quotas, ofHosts...), func(q model.Quota) string { return q.Host }), err
}

// streamQuota writes the quota, and again after each reading, until ctx ends or the reader has left.
func (s *Server) streamQuota(ctx context.Context, out *streamWriter) {
	for {
		changed := s.Store.QuotaChanged()
		if quotas, err := s.getQuota(ctx, new(OnHost)); err == nil { // or else the next reading brings it
			data, _ := json.Marshal(quotas) // the model's types always encode
			if out.write(fmt.Appendf(nil, "event: quota\ndata: %s\n\n", data)) != nil {
				return
			}
		}
		select {
		case <-changed:
			time.Sleep(quotaPace)
		case <-ctx.Done():
			return
		}
	}
}
