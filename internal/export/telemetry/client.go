package telemetry

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	collectorpb "go.opentelemetry.io/proto/slim/otlp/collector/trace/v1"
	commonpb "go.opentelemetry.io/proto/slim/otlp/common/v1"
	resourcepb "go.opentelemetry.io/proto/slim/otlp/resource/v1"
	tracepb "go.opentelemetry.io/proto/slim/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"covey/internal/config"
	"covey/internal/text"
	"covey/internal/version"
)

// maxResponseBytes bounds what is read of a response.
const maxResponseBytes = 64 << 10

// client speaks OTLP to a destination. It does so over net/http, gRPC included.
// OpenTelemetry's exporters all link grpc-go and the SDK, whose initialisation
// every hook call would pay for; docs/traces.md has the figures.
type client struct {
	destination *destination
	transport   *http.Transport
}

func newClient(d *destination) *client {
	tlsConfig, _ := d.tlsConfig() // resolve has checked it
	protocols := new(http.Protocols)
	protocols.SetHTTP2(true)
	protocols.SetHTTP1(d.protocol != config.ProtocolGRPC)
	protocols.SetUnencryptedHTTP2(d.protocol == config.ProtocolGRPC)
	return &client{d, &http.Transport{
		Proxy: http.ProxyURL(d.proxy), TLSClientConfig: tlsConfig, Protocols: protocols, IdleConnTimeout: 30 * time.Second,
	}}
}

// name names the collector, without any secret.
func (c *client) name() string { return c.destination.String() }

func (c *client) close() { c.transport.CloseIdleConnections() }

// send makes one request. If the collector answers that it has not taken all spans, the error is a *rejection.
func (c *client) send(ctx context.Context, spans []*tracepb.Span) error {
	timeout := c.destination.timeout
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer within %s", timeout))
	defer cancel()
	req, err := c.request(ctx, spans)
	if err != nil {
		return err
	}
	resp, err := c.roundTrip(req)
	if err != nil {
		return fmt.Errorf("cannot reach %s: %w", c.name(), cmp.Or(context.Cause(ctx), err))
	}
	rejected := resp.rejection(c.destination.protocol)
	if rejected == nil {
		return nil
	}
	message := strings.TrimSuffix(strings.TrimSpace(c.redact(rejected.message)), ":")
	rejected.message = c.name() + " " + text.Line(message, 300)
	return rejected
}

// roundTrip follows no redirect, which would take the headers elsewhere.
func (c *client) roundTrip(req *http.Request) (response, error) {
	resp, err := c.transport.RoundTrip(req)
	if err != nil {
		return response{}, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxResponseBytes))
	return response{status: resp.Status, code: resp.StatusCode, header: resp.Header, trailer: resp.Trailer, body: body}, err
}

// redact removes the headers' values and the URL's password from a collector's message.
func (c *client) redact(message string) string {
	const minSecretLength = 6 // a shorter value is no secret, and may be part of any word
	password, _ := c.destination.url.User.Password()
	secrets := []string{password}
	for _, value := range c.destination.headers {
		_, token, _ := strings.Cut(value, " ") // as after "Bearer"
		secrets = append(secrets, cmp.Or(token, value))
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range secrets {
		if len(secret) >= minSecretLength {
			message = strings.ReplaceAll(message, secret, "…")
		}
	}
	return message
}

func (c *client) request(ctx context.Context, spans []*tracepb.Span) (*http.Request, error) {
	d := c.destination
	body, err := c.encode(spans)
	if err != nil {
		return nil, fmt.Errorf("encode spans: %w", err)
	}
	if d.protocol == config.ProtocolGRPC {
		body = grpcFrame(body, d.gzip)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, d.url.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "covey/"+version.Version)
	if user := d.url.User; user != nil {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	for name, value := range d.headers {
		req.Header.Set(name, value)
	}
	req.Host = cmp.Or(d.headers["host"], req.Host)

	encodingHeader := "Content-Encoding"
	switch d.protocol {
	case config.ProtocolGRPC:
		encodingHeader = "Grpc-Encoding"
		req.Header.Set("Content-Type", "application/grpc")
		req.Header.Set("Te", "trailers")
	case config.ProtocolJSON:
		req.Header.Set("Content-Type", "application/json")
	default:
		req.Header.Set("Content-Type", "application/x-protobuf")
	}
	if d.gzip {
		req.Header.Set(encodingHeader, "gzip")
	}
	return req, nil
}

func (c *client) encode(spans []*tracepb.Span) ([]byte, error) {
	var resource attributes
	for _, name := range slices.Sorted(maps.Keys(c.destination.resource)) {
		resource.text(name, c.destination.resource[name])
	}
	marshal := proto.Marshal
	if c.destination.protocol == config.ProtocolJSON {
		marshal = protojson.MarshalOptions{UseEnumNumbers: true}.Marshal
		spans = withHexIDs(spans)
	}
	body, err := marshal(&collectorpb.ExportTraceServiceRequest{ResourceSpans: []*tracepb.ResourceSpans{{
		Resource:   &resourcepb.Resource{Attributes: resource},
		ScopeSpans: []*tracepb.ScopeSpans{{Scope: &commonpb.InstrumentationScope{Name: "covey", Version: version.Version}, Spans: spans}},
	}}})
	if err != nil || !c.destination.gzip {
		return body, err
	}
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, err = writer.Write(body)
	err = errors.Join(err, writer.Close())
	return compressed.Bytes(), err
}

// withHexIDs returns copies whose ids protojson writes in hex, as OTLP wants.
// It writes bytes in base64, so each id becomes the bytes whose base64 is its hex.
func withHexIDs(spans []*tracepb.Span) []*tracepb.Span {
	copies := make([]*tracepb.Span, len(spans))
	for i, span := range spans {
		copies[i] = proto.CloneOf(span)
		for _, id := range []*[]byte{&copies[i].TraceId, &copies[i].SpanId, &copies[i].ParentSpanId} {
			*id, _ = base64.StdEncoding.DecodeString(hex.EncodeToString(*id)) // 16 or 32 hex digits are always base64
		}
	}
	return copies
}
