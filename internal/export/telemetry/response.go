package telemetry

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	collectorpb "go.opentelemetry.io/proto/slim/otlp/collector/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"covey/internal/config"
	"covey/internal/text"
)

// response is a collector's answer to one request.
type response struct {
	status          string
	code            int
	header, trailer http.Header
	body            []byte
}

// rejection is a collector's answer that it has not taken all spans.
type rejection struct {
	message string
	// retryable says that the same request may succeed later.
	retryable bool
	// throttled says that the collector has asked for a retry, not before retryAfter.
	throttled  bool
	retryAfter time.Duration
}

func (r *rejection) Error() string { return r.message }

// rejection returns nil if the collector has taken all spans.
func (r response) rejection(protocol string) *rejection {
	contentType := r.header.Get("Content-Type")
	switch {
	case r.code/100 != 2:
		return r.httpRejection()
	case strings.HasPrefix(contentType, "text/html") && len(r.body) > 0:
		return &rejection{message: "answered with a web page, and so is not a collector's OTLP port"}
	case protocol == config.ProtocolGRPC:
		if rejected := r.grpcRejection(); rejected != nil {
			return rejected
		}
		return partialRejection(r.grpcMessage(), proto.Unmarshal)
	case strings.Contains(contentType, "json"):
		return partialRejection(r.body, protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal)
	}
	return partialRejection(r.body, proto.Unmarshal)
}

// partialRejection reads the body of a success. OTLP forbids a retry of the spans that it rejects.
func partialRejection(body []byte, unmarshal func([]byte, proto.Message) error) *rejection {
	var decoded collectorpb.ExportTraceServiceResponse
	if unmarshal(body, &decoded) != nil {
		return nil // the status says that all is well
	}
	partial := decoded.GetPartialSuccess()
	if partial.GetRejectedSpans() <= 0 {
		return nil
	}
	return &rejection{message: fmt.Sprintf("rejected %s: %s", text.Plural(partial.RejectedSpans, "span"), partial.ErrorMessage)}
}

func (r response) httpRejection() *rejection {
	message := r.body
	if strings.Contains(r.header.Get("Content-Type"), "protobuf") {
		message = bytesField(r.body, statusMessageField)
	}
	rejected := &rejection{message: fmt.Sprintf("answered %s: %s", r.status, message)}
	switch r.code {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		rejected.retryable = true
		rejected.retryAfter, rejected.throttled = r.retryAfter()
	}
	return rejected
}

// retryAfter reads the Retry-After header, which holds seconds or a date.
func (r response) retryAfter() (delay time.Duration, ok bool) {
	value := r.header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 64); err == nil {
		return retrySeconds(seconds), true
	}
	date, err := http.ParseTime(value)
	if err != nil {
		return 0, false
	}
	// The date is by the collector's clock, which may differ from this machine's.
	now, err := http.ParseTime(r.header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(date.Sub(now), 0), true
}
