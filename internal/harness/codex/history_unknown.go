package codex

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonl"
	"covey/internal/harness/format/jsonvalue"
)

// Codex adds types of record in most releases. One that covey does not know is
// passed over in silence, unless it shows that model calls may go uncounted.

var tokenCount = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(?:input|output|prompt|completion|total)_?[tT]okens"\s*:\s*[1-9]`)
})

func hasTokenCount(line []byte) bool {
	return bytes.Contains(line, []byte(`okens"`)) && tokenCount().Match(line)
}

// checkReadable returns the reason to report a record as skipped, if there is one.
func (r *rollout) checkReadable(rec record, line []byte) error {
	isEnveloped := rec.kind == "session_meta" || rec.kind != "" && rec.payload != nil
	if rec.line == 1 && !isEnveloped && strings.HasPrefix(filepath.Base(r.path), rolloutPrefix) {
		return jsonl.Lossy(errors.New("rollout in an unknown layout"))
	}
	kind := rec.kind
	if kind == "event_msg" {
		kind = rec.payload.Str("type")
	}
	switch kind {
	case "token_usage_record":
		if usage := rec.payload.Get("usage"); string(usage) != "null" && usage.Object().Get("input_tokens") == nil {
			return jsonl.Lossy(errors.New("token_usage_record in an unknown form"))
		}
		return nil
	case "token_count":
		info := rec.payload.Object("info")
		for _, usage := range []jsonvalue.Object{info.Object("total_token_usage"), info.Object("last_token_usage"), rec.payload} {
			if usage.Get("input_tokens") != nil {
				return nil
			}
		}
	case "session_meta", "turn_context", "response_item", "compacted", "item_completed", "task_complete", "turn_complete", "turn_aborted":
		return nil // a count in one of these repeats others
	}
	// A tool's arguments and results may be anything.
	if rec.payload.Get("call_id") == nil && hasTokenCount(line) {
		return jsonl.Lossy(fmt.Errorf("token usage in an unknown form, in a record of type %q", harness.Label(kind)))
	}
	return nil
}
