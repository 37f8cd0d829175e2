package telemetry

import (
	tracepb "go.opentelemetry.io/proto/slim/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// A request is sent once it has so many spans or bytes. Collectors take 4 MiB by default.
const maxBatchSpans, maxBatchBytes = 512, 1 << 20

// batch gathers spans into requests of a bounded size.
type batch struct {
	send    func([]*tracepb.Span, []spanSource) error
	spans   []*tracepb.Span
	sources []spanSource
	bytes   int
}

func (b *batch) add(builder spanBuilder, sources []spanSource) error {
	for _, source := range sources {
		span := builder.span(source)
		b.spans = append(b.spans, span)
		b.sources = append(b.sources, source)
		b.bytes += proto.Size(span)
		if len(b.spans) == maxBatchSpans || b.bytes >= maxBatchBytes {
			if err := b.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *batch) flush() error {
	if len(b.spans) == 0 {
		return nil
	}
	err := b.send(b.spans, b.sources)
	*b = batch{send: b.send}
	return err
}
