package api

import (
	"context"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"covey/internal/model"
)

type streamRecorder struct{ *httptest.ResponseRecorder }

func (streamRecorder) SetWriteDeadline(time.Time) error { return nil }

func TestEachOutageIsReportedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		states := []error{nil, model.ErrDiskFull(), model.ErrDiskFull(), nil, model.ErrDiskFull(), nil}
		response := streamRecorder{httptest.NewRecorder()}

		(&streamWriter{w: response}).reportOutages(ctx, func() error {
			state := states[0]
			if states = states[1:]; len(states) == 0 {
				cancel()
			}
			return state
		})

		if got := response.Body.String(); strings.Count(got, "event: outage\ndata: {") != 2 || !strings.Contains(got, "disk is full") {
			t.Errorf("the stream is %q", got)
		}
	})
}
