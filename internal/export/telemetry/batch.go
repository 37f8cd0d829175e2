package telemetry

import (
	tracepb "go.opentelemetry.io/proto/slim/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// A request is sent once it has so many spans or bytes. Collectors take 4 MiB by default.
const batchSpans, batchBytes = 512, 1 << 20

// batch gathers spans into requests of a bounded size.
type batch struct {
	send  func([]*tracepb.Span, []part) error
	spans []*tracepb.Span
	parts []part
	bytes int
}

func (b *batch) add(n narrator, parts []part) error {
	for _, p := range parts {
		span := n.span(p)
		b.spans, b.parts, b.bytes = append(b.spans, span), append(b.parts, p), b.bytes+proto.Size(span)
		if len(b.spans) == batchSpans || b.bytes >= batchBytes {
			if err := b.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *batch) flush() error {
	spans, parts := b.spans, b.parts
	if *b = (batch{send: b.send}); len(spans) == 0 {
		return nil
	}
	return b.send(spans, parts)
}
