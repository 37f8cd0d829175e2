package telemetry

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"covey/internal/model"
)

type (
	traceID [16]byte
	spanID  [8]byte
)

// idOf hashes what a span stands for, so its id is the same whenever it is sent.
func idOf(kind, name string) spanID {
	sum := sha256.Sum256([]byte(kind + ":" + name))
	return spanID(sum[:8])
}

func runSpanID(runID string) spanID { return idOf("run", runID) }

// sampled is the flag of a trace context whose caller records its own span.
const sampled = 1

// traceContext is a tree's place in a trace.
type traceContext struct {
	trace traceID
	// parent is zero unless the tree is part of a caller's trace.
	parent spanID
	flags  byte
}

// contextOf returns the context of a tree that was started with a traceparent, which may be empty.
func contextOf(rootID, traceparent string) traceContext {
	if c, ok := parseTraceparent(traceparent); ok {
		return c
	}
	sum := sha256.Sum256([]byte("trace:" + rootID))
	return traceContext{trace: traceID(sum[:16]), flags: sampled}
}

// traceparentOf returns a caller's traceparent in its plain form, or "" if it has no valid one.
func traceparentOf(env model.Env) string {
	c, ok := parseTraceparent(variable(env, "TRACEPARENT").value)
	if !ok {
		return ""
	}
	return "00-" + hex.EncodeToString(c.trace[:]) + "-" + hex.EncodeToString(c.parent[:]) + "-" + hex.EncodeToString([]byte{c.flags})
}

// parseTraceparent follows W3C Trace Context, in which a later version may add fields.
func parseTraceparent(traceparent string) (c traceContext, ok bool) {
	var version, flags [1]byte
	fields := strings.Split(traceparent, "-")
	for i, into := range [][]byte{version[:], c.trace[:], c.parent[:], flags[:]} {
		if i >= len(fields) || len(fields[i]) != 2*len(into) || fields[i] != strings.ToLower(fields[i]) {
			return c, false
		}
		if _, err := hex.Decode(into, []byte(fields[i])); err != nil {
			return c, false
		}
	}
	c.flags = flags[0]
	return c, version[0] != 0xff && (version[0] > 0 || len(fields) == 4) && c.trace != traceID{} && c.parent != spanID{}
}
