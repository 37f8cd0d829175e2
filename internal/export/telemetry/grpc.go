package telemetry

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// grpcPrefixBytes is the size of what goes before a gRPC message: whether it is compressed, and its length.
const grpcPrefixBytes = 5

// The gRPC status codes that OTLP gives a meaning, as the Grpc-Status field spells them.
const (
	grpcOK                = "0"
	grpcCancelled         = "1"
	grpcDeadlineExceeded  = "4"
	grpcResourceExhausted = "8"
	grpcAborted           = "10"
	grpcOutOfRange        = "11"
	grpcUnavailable       = "14"
	grpcDataLoss          = "15"
)

// The fields that are read of google.rpc.Status and of the messages in it.
// Their generated types would be registered at every start of covey.
const (
	statusMessageField   protowire.Number = 2
	statusDetailsField   protowire.Number = 3
	anyTypeURLField      protowire.Number = 1
	anyValueField        protowire.Number = 2
	retryInfoDelayField  protowire.Number = 1
	durationSecondsField protowire.Number = 1
	durationNanosField   protowire.Number = 2
)

func grpcFrame(message []byte, compressed bool) []byte {
	frame := make([]byte, grpcPrefixBytes, grpcPrefixBytes+len(message))
	if compressed {
		frame[0] = 1
	}
	binary.BigEndian.PutUint32(frame[1:], uint32(len(message)))
	return append(frame, message...)
}

// grpcMessage returns the message in the response's frame, or nil.
func (r response) grpcMessage() []byte {
	if len(r.body) < grpcPrefixBytes {
		return nil
	}
	message := r.body[grpcPrefixBytes:]
	if isCompressed := r.body[0] == 1; !isCompressed {
		return message
	}
	reader, err := gzip.NewReader(bytes.NewReader(message))
	if err != nil {
		return nil
	}
	message, _ = io.ReadAll(io.LimitReader(reader, maxResponseBytes)) // a part of it fails to decode later
	return message
}

// grpcField returns a trailer. A response with no body has its trailers among its headers.
func (r response) grpcField(name string) string {
	return cmp.Or(r.trailer.Get(name), r.header.Get(name))
}

func (r response) grpcRejection() *rejection {
	code := r.grpcField("Grpc-Status")
	if code == grpcOK {
		return nil
	}
	message := r.grpcField("Grpc-Message")
	if unescaped, err := url.PathUnescape(message); err == nil {
		message = unescaped
	}
	rejected := &rejection{message: fmt.Sprintf("answered with gRPC status %s: %s", cmp.Or(code, "missing"), message)}
	switch code {
	case grpcCancelled, grpcDeadlineExceeded, grpcAborted, grpcOutOfRange, grpcUnavailable, grpcDataLoss:
		rejected.retryAfter, rejected.throttled = r.retryInfo()
		rejected.retryable = true
	case grpcResourceExhausted: // without RetryInfo, the collector will not recover
		rejected.retryAfter, rejected.throttled = r.retryInfo()
		rejected.retryable = rejected.throttled
	}
	return rejected
}

// retryInfo returns the delay in the status's google.rpc.RetryInfo, if it has one.
func (r response) retryInfo() (delay time.Duration, ok bool) {
	encoded := strings.TrimRight(r.grpcField("Grpc-Status-Details-Bin"), "=") // padding is optional
	status, err := base64.RawStdEncoding.DecodeString(encoded)
	if err != nil {
		return 0, false
	}
	for _, value := range fieldValues(status, statusDetailsField, protowire.BytesType) {
		detail, _ := protowire.ConsumeBytes(value)
		if !bytes.HasSuffix(bytesField(detail, anyTypeURLField), []byte("/google.rpc.RetryInfo")) {
			continue
		}
		duration := bytesField(bytesField(detail, anyValueField), retryInfoDelayField)
		seconds := max(intField(duration, durationSecondsField), 0)
		nanos := max(int32(intField(duration, durationNanosField)), 0)
		return retrySeconds(uint64(seconds)) + time.Duration(nanos), true
	}
	return 0, false
}

// fieldValues returns the encoded values of a field of a protobuf message, up to where that is malformed.
func fieldValues(message []byte, field protowire.Number, kind protowire.Type) (values [][]byte) {
	for len(message) > 0 {
		number, wireType, fieldLength := protowire.ConsumeField(message)
		if fieldLength < 0 {
			break
		}
		if number == field && wireType == kind {
			_, _, tagLength := protowire.ConsumeTag(message)
			values = append(values, message[tagLength:fieldLength])
		}
		message = message[fieldLength:]
	}
	return values
}

// bytesField returns a field that holds a string, bytes or a message, or nil.
func bytesField(message []byte, field protowire.Number) (content []byte) {
	for _, value := range fieldValues(message, field, protowire.BytesType) {
		content, _ = protowire.ConsumeBytes(value)
	}
	return content
}

// intField returns a field that holds an integer, or zero.
func intField(message []byte, field protowire.Number) int64 {
	var number uint64
	for _, value := range fieldValues(message, field, protowire.VarintType) {
		number, _ = protowire.ConsumeVarint(value)
	}
	return int64(number)
}
