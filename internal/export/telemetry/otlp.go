package telemetry

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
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

const (
	// grpcPrefix is the size of what goes before a gRPC message: whether it is compressed, and its length.
	grpcPrefix = 5
	mostAnswer = 64 << 10
)

// collector speaks OTLP to a destination. It does so over net/http, gRPC
// included: every start of covey would pay for the SDK's and grpc-go's.
type collector struct {
	*destination
	transport *http.Transport
}

// refusal is a collector's answer that it has not taken all spans.
type refusal struct {
	cause string
	// passing says that the same request may succeed later, though not before retryAfter.
	passing    bool
	retryAfter time.Duration
}

func (r *refusal) Error() string { return r.cause }

func dial(d *destination) *collector {
	secure, _ := d.tlsConfig() // resolve has tried it
	protocols := new(http.Protocols)
	protocols.SetHTTP2(true)
	protocols.SetHTTP1(d.protocol != config.ProtocolGRPC)
	protocols.SetUnencryptedHTTP2(d.protocol == config.ProtocolGRPC)
	return &collector{d, &http.Transport{
		Proxy: http.ProxyURL(d.proxy), TLSClientConfig: secure, Protocols: protocols, IdleConnTimeout: 30 * time.Second,
	}}
}

func (c *collector) close() { c.transport.CloseIdleConnections() }

// send makes one request. It follows no redirect, which would take the headers elsewhere.
func (c *collector) send(ctx context.Context, spans []*tracepb.Span) error {
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, fmt.Errorf("no answer within %s", c.timeout))
	defer cancel()
	req, err := c.request(ctx, spans)
	if err != nil {
		return err
	}
	var answer []byte
	resp, err := c.transport.RoundTrip(req)
	if err == nil {
		defer resp.Body.Close()
		answer, err = io.ReadAll(io.LimitReader(resp.Body, mostAnswer))
	}
	if err != nil {
		return fmt.Errorf("cannot reach %s: %w", c, cmp.Or(context.Cause(ctx), err))
	}
	if r := c.judge(resp, answer); r != nil {
		r.cause = fmt.Sprintf("%s %s", c, text.Line(strings.TrimSuffix(strings.TrimSpace(c.withoutSecrets(r.cause)), ":"), 300))
		return r
	}
	return nil
}

// withoutSecrets takes out of a collector's answer what it quotes of the headers and the URL's password.
func (c *collector) withoutSecrets(answer string) string {
	const shortest = 6 // a shorter value is no secret, and may be part of any word
	password, _ := c.url.User.Password()
	secrets := []string{password}
	for _, value := range c.headers {
		_, token, _ := strings.Cut(value, " ") // as after "Bearer"
		secrets = append(secrets, cmp.Or(token, value))
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range secrets {
		if len(secret) >= shortest {
			answer = strings.ReplaceAll(answer, secret, "…")
		}
	}
	return answer
}

func (c *collector) request(ctx context.Context, spans []*tracepb.Span) (*http.Request, error) {
	body, err := c.encode(spans)
	if err != nil {
		return nil, fmt.Errorf("encode spans: %w", err)
	}
	header := http.Header{"User-Agent": {"covey/" + version.Version}}
	if user := c.url.User; user != nil {
		password, _ := user.Password()
		(&http.Request{Header: header}).SetBasicAuth(user.Username(), password)
	}
	for name, value := range c.headers {
		header.Set(name, value)
	}
	encoding, prefix := "Content-Encoding", []byte(nil)
	switch c.protocol {
	case config.ProtocolGRPC:
		encoding, prefix = "Grpc-Encoding", binary.BigEndian.AppendUint32([]byte{0}, uint32(len(body)))
		if c.gzip {
			prefix[0] = 1
		}
		header.Set("Content-Type", "application/grpc")
		header.Set("Te", "trailers")
	case config.ProtocolJSON:
		header.Set("Content-Type", "application/json")
	default:
		header.Set("Content-Type", "application/x-protobuf")
	}
	if c.gzip {
		header.Set(encoding, "gzip")
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url.String(), bytes.NewReader(append(prefix, body...)))
	if err == nil {
		req.Header, req.Host = header, cmp.Or(c.headers["host"], req.Host)
	}
	return req, err
}

func (c *collector) encode(spans []*tracepb.Span) ([]byte, error) {
	var resource attributes
	for _, name := range slices.Sorted(maps.Keys(c.resource)) {
		resource.text(name, c.resource[name])
	}
	marshal := proto.Marshal
	if c.protocol == config.ProtocolJSON {
		marshal, spans = protojson.MarshalOptions{UseEnumNumbers: true}.Marshal, withHexIDs(spans)
	}
	body, err := marshal(&collectorpb.ExportTraceServiceRequest{ResourceSpans: []*tracepb.ResourceSpans{{
		Resource:   &resourcepb.Resource{Attributes: resource},
		ScopeSpans: []*tracepb.ScopeSpans{{Scope: &commonpb.InstrumentationScope{Name: "covey", Version: version.Version}, Spans: spans}},
	}}})
	if err != nil || !c.gzip {
		return body, err
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err = packer.Write(body)
	err = errors.Join(err, packer.Close())
	return packed.Bytes(), err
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

// judge returns nil if the collector has taken all spans.
func (c *collector) judge(resp *http.Response, answer []byte) *refusal {
	contentType, unmarshal := resp.Header.Get("Content-Type"), proto.Unmarshal
	if strings.Contains(contentType, "json") {
		unmarshal = protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal
	}
	switch {
	case resp.StatusCode/100 != 2:
		return httpRefusal(resp, answer)
	case strings.HasPrefix(contentType, "text/html") && len(answer) > 0:
		return &refusal{cause: "answered with a web page, and so is not a collector's OTLP port"}
	case c.protocol == config.ProtocolGRPC:
		if r := grpcRefusal(resp); r != nil {
			return r
		}
		answer = answer[min(grpcPrefix, len(answer)):]
		if resp.Header.Get("Grpc-Encoding") == "gzip" {
			if packed, err := gzip.NewReader(bytes.NewReader(answer)); err == nil {
				answer, _ = io.ReadAll(io.LimitReader(packed, mostAnswer)) // the status stands without it
			}
		}
	}
	var taken collectorpb.ExportTraceServiceResponse
	if unmarshal(answer, &taken) == nil && taken.GetPartialSuccess().GetRejectedSpans() > 0 {
		partial := taken.GetPartialSuccess()
		return &refusal{cause: fmt.Sprintf("rejected %s: %s", text.Plural(int(partial.RejectedSpans), "span"), partial.ErrorMessage)}
	}
	return nil
}

func httpRefusal(resp *http.Response, answer []byte) *refusal {
	said := string(answer)
	// A google.rpc.Status has its message in the same field as this type.
	var status collectorpb.ExportTracePartialSuccess
	if strings.Contains(resp.Header.Get("Content-Type"), "protobuf") && proto.Unmarshal(answer, &status) == nil {
		said = status.ErrorMessage
	}
	seconds, _ := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 16) // without it, the usual pause holds
	passing := []int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}
	return &refusal{"answered " + resp.Status + ": " + said, slices.Contains(passing, resp.StatusCode), time.Duration(seconds) * time.Second}
}

func grpcRefusal(resp *http.Response) *refusal {
	field := func(name string) string { return cmp.Or(resp.Trailer.Get(name), resp.Header.Get(name)) }
	status := field("Grpc-Status")
	if status == "0" {
		return nil
	}
	said, _ := url.PathUnescape(field("Grpc-Message")) // the status stands without it
	// Cancelled, deadline exceeded, aborted, out of range, unavailable and data loss.
	passing := []string{"1", "4", "10", "11", "14", "15"}
	return &refusal{cause: fmt.Sprintf("answered with gRPC status %s: %s", cmp.Or(status, "missing"), said), passing: slices.Contains(passing, status)}
}
