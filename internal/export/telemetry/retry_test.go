package telemetry

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"covey/internal/config"
	"covey/internal/export/telemetry/otlptest"
)

// retryIn90s is a google.rpc.Status with a RetryInfo of 90.5 seconds, as grpc-go encodes it.
const retryIn90s = "CAgSCXNsb3cgZG93bho2Cih0eXBlLmdvb2dsZWFwaXMuY29tL2dvb2dsZS5ycGMuUmV0cnlJbmZvEgoKCAhaEIDKte4B"

func TestAResponseSaysWhetherAndWhenToRetry(t *testing.T) {
	const date, dateIn2m = "Tue, 10 Mar 2026 12:00:00 GMT", "Tue, 10 Mar 2026 12:02:00 GMT"
	overHTTP := func(code int, retryAfter string) *rejection {
		header := http.Header{"Date": {date}, "Retry-After": {retryAfter}}
		return response{code: code, header: header}.rejection(config.ProtocolJSON)
	}
	overGRPC := func(code, details string) *rejection {
		trailer := http.Header{"Grpc-Status": {code}, "Grpc-Status-Details-Bin": {details}}
		return response{code: http.StatusOK, trailer: trailer}.rejection(config.ProtocolGRPC)
	}
	never := rejection{}
	withBackoff := rejection{retryable: true}
	after := func(delay time.Duration) rejection {
		return rejection{retryable: true, throttled: true, retryAfter: delay}
	}
	for name, c := range map[string]struct {
		got  *rejection
		want rejection
	}{
		"400":                              {overHTTP(400, "7"), never},
		"500":                              {overHTTP(500, ""), never},
		"502":                              {overHTTP(502, ""), withBackoff},
		"504":                              {overHTTP(504, ""), withBackoff},
		"429 with seconds":                 {overHTTP(429, "7"), after(7 * time.Second)},
		"429 with too many seconds":        {overHTTP(429, "99999999999999"), after(maxRetryAfter)},
		"429 with nonsense":                {overHTTP(429, "soon"), withBackoff},
		"503 with a date":                  {overHTTP(503, dateIn2m), after(2 * time.Minute)},
		"503 with a past date":             {overHTTP(503, "Mon, 09 Mar 2026 12:00:00 GMT"), after(0)},
		"INVALID_ARGUMENT":                 {overGRPC("3", retryIn90s), never},
		"UNAVAILABLE":                      {overGRPC("14", ""), withBackoff},
		"UNAVAILABLE with RetryInfo":       {overGRPC("14", retryIn90s), after(90500 * time.Millisecond)},
		"RESOURCE_EXHAUSTED":               {overGRPC("8", ""), never},
		"RESOURCE_EXHAUSTED, cut short":    {overGRPC("8", retryIn90s[:40]), never},
		"RESOURCE_EXHAUSTED and RetryInfo": {overGRPC("8", retryIn90s), after(90500 * time.Millisecond)},
	} {
		c.got.message = ""
		if *c.got != c.want {
			t.Errorf("%s: got %#v, want %#v", name, *c.got, c.want)
		}
	}
}

func TestSpansWaitForAsLongAsACollectorAsks(t *testing.T) {
	onFakeTime(t, func(f *fixture, c *otlptest.Collector, busy *atomic.Pointer[http.Header]) {
		busy.Store(&http.Header{"Retry-After": {"120"}})
		f.work("b", "_ENDPOINT="+c.URL, "1")
		time.Sleep(time.Second)
		busy.Store(nil)
		time.Sleep(115 * time.Second)
		f.expect(c.Spans())
		time.Sleep(10 * time.Second)
		f.expect(c.Spans(), chat, worker, group)
	})
}

func TestAGRPCCollectorThatThrottlesLosesNoSpans(t *testing.T) {
	const retryAtOnce = "CAgSCXNsb3cgZG93bhouCih0eXBlLmdvb2dsZWFwaXMuY29tL2dvb2dsZS5ycGMuUmV0cnlJbmZvEgIKAA"
	f := newFixture(t)
	c := otlptest.New(t)
	var requests atomic.Int32
	c.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1)%2 == 0 {
			c.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Grpc-Status", grpcResourceExhausted)
		w.Header().Set("Grpc-Status-Details-Bin", retryAtOnce)
	})
	c.Start()
	words := "_PROTOCOL=grpc _ENDPOINT=" + c.URL
	f.work("b", words, "1")
	f.expect(c.WaitFor(atLeast(3)), chat, worker, group)

	_, err := f.Export(t.Context(), "b", f.env(words))
	f.check(err)
	f.expect(c.Spans()[3:], chat, worker, group)
}
