// Package otlptest is a collector for tests, on loopback. It decodes all three protocols of OTLP.
package otlptest

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	collectorpb "go.opentelemetry.io/proto/slim/otlp/collector/trace/v1"
	commonpb "go.opentelemetry.io/proto/slim/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/slim/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// Span is one that was received. Its ids are in hex.
type Span struct {
	Trace, ID, Parent, Name string
	Start, End              time.Time
	Failed                  bool
	Message                 string
	// Attributes has those of the resource too.
	Attributes map[string]any
}

// Spans are some of those that were received, in their order.
type Spans []Span

// With returns the spans in which an attribute has a value.
func (s Spans) With(key string, value any) Spans {
	return slices.DeleteFunc(slices.Clone(s), func(span Span) bool { return span.Attributes[key] != value })
}

// Of returns the spans of an operation.
func (s Spans) Of(operation string) Spans { return s.With("gen_ai.operation.name", operation) }

// Sum adds up an attribute that counts.
func (s Spans) Sum(key string) (sum int64) {
	for _, span := range s {
		n, _ := span.Attributes[key].(int64)
		sum += n
	}
	return sum
}

// Collector keeps all that it is sent.
type Collector struct {
	*httptest.Server
	t testing.TB

	mu      sync.Mutex
	spans   Spans
	last    *http.Request
	arrived chan struct{}
}

// New returns a collector that has yet to be started, with or without TLS. It stops with the test.
func New(t testing.TB) *Collector {
	c := &Collector{t: t, arrived: make(chan struct{})}
	c.Server = httptest.NewUnstartedServer(c)
	c.EnableHTTP2 = true
	c.Config.Protocols = new(http.Protocols)
	c.Config.Protocols.SetHTTP1(true)
	c.Config.Protocols.SetHTTP2(true)
	c.Config.Protocols.SetUnencryptedHTTP2(true)
	t.Cleanup(c.Close)
	return c
}

// Start returns a collector that is listening.
func Start(t testing.TB) *Collector {
	c := New(t)
	c.Start()
	return c
}

func (c *Collector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request, err := decode(r)
	if err != nil {
		c.t.Errorf("the collector cannot decode a request: %v", err)
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, resource := range request.ResourceSpans {
		for _, scope := range resource.ScopeSpans {
			for _, span := range scope.Spans {
				c.spans = append(c.spans, toSpan(span, resource.Resource.GetAttributes()))
			}
		}
	}
	close(c.arrived)
	c.last = r
	c.arrived = make(chan struct{})
	w.Header().Set("Content-Type", r.Header.Get("Content-Type"))
	w.Header().Set("Grpc-Status", "0")
}

var hexID = regexp.MustCompile(`("(?:traceId|spanId|parentSpanId)": *")([^"]*)`)

func decode(r *http.Request) (*collectorpb.ExportTraceServiceRequest, error) {
	kind := r.Header.Get("Content-Type")
	isGzipped := r.Header.Get("Content-Encoding") == "gzip"
	body := io.Reader(r.Body)
	err := error(nil)
	if kind == "application/grpc" {
		var prefix [5]byte
		_, err = io.ReadFull(body, prefix[:])
		isGzipped = prefix[0] == 1 && r.Header.Get("Grpc-Encoding") == "gzip"
	}
	if isGzipped && err == nil {
		body, err = gzip.NewReader(body)
	}
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, err
	}
	request := new(collectorpb.ExportTraceServiceRequest)
	if kind != "application/json" {
		return request, proto.Unmarshal(data, request)
	}
	return request, protojson.Unmarshal(hexID.ReplaceAllFunc(data, func(field []byte) []byte {
		parts := hexID.FindSubmatch(field)
		id, _ := hex.DecodeString(string(parts[2])) // one that is not hex comes out wrong
		return base64.StdEncoding.AppendEncode(bytes.Clone(parts[1]), id)
	}), request)
}

func toSpan(span *tracepb.Span, resource []*commonpb.KeyValue) Span {
	s := Span{
		Trace: hex.EncodeToString(span.TraceId), ID: hex.EncodeToString(span.SpanId), Parent: hex.EncodeToString(span.ParentSpanId),
		Name: span.Name, Start: time.Unix(0, int64(span.StartTimeUnixNano)), End: time.Unix(0, int64(span.EndTimeUnixNano)),
		Failed: span.Status.GetCode() == tracepb.Status_STATUS_CODE_ERROR, Message: span.Status.GetMessage(), Attributes: map[string]any{},
	}
	for _, attribute := range slices.Concat(resource, span.Attributes) {
		value := attribute.Value.ProtoReflect()
		s.Attributes[attribute.Key] = value.Get(value.WhichOneof(value.Descriptor().Oneofs().Get(0))).Interface()
	}
	return s
}

// Last returns the latest request, less its body.
func (c *Collector) Last() *http.Request {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.last
}

// Spans returns all that have been received.
func (c *Collector) Spans() Spans { return c.WaitFor(func(Spans) bool { return true }) }

// WaitFor returns all spans, once they meet a condition.
func (c *Collector) WaitFor(met func(Spans) bool) Spans {
	c.t.Helper()
	for timeout := time.After(time.Minute); ; {
		c.mu.Lock()
		spans := slices.Clone(c.spans)
		arrived := c.arrived
		c.mu.Unlock()
		if met(spans) {
			return spans
		}
		select {
		case <-arrived:
		case <-timeout:
			c.t.Fatalf("the collector never got what the test waits for; it has:\n%+v", spans)
		}
	}
}
