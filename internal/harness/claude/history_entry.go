package claude

import (
	"time"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonscan"
)

const (
	// maxCount is more tokens than any call has used, and keeps sums far from overflow.
	maxCount = 1e9
	// maxName is longer than any id or path, and keeps a position small.
	maxName = 4096
)

// entry is one line of a transcript. Its texts point into the line, and are
// decoded only as far as they are needed.
type entry struct {
	kind, subtype                   jsonscan.Text
	uuid, parentUUID, leafUUID      jsonscan.Text
	sessionID, agentID              jsonscan.Text
	cwd, version, timestamp         jsonscan.Text
	branch                          jsonscan.Text
	sidechain, meta, compactSummary bool

	// forked and requestSessionID are the marks that a fork leaves on what it inherits.
	forked           bool
	requestSessionID jsonscan.Text

	// team and teammate are on the lines of a teammate with a session of its own.
	team, teammate jsonscan.Text

	// user, assistant
	role, messageID, requestID, model, stopReason jsonscan.Text
	// requestRef is Claude Code's own id for the request, and requestID the server's.
	requestRef jsonscan.Text
	parts      []part
	usage      usage
	// hasCounts says that the usage is in a known layout.
	hasCounts bool
	// hasImplausibleCount says that a count was out of range, and is left out.
	hasImplausibleCount bool
	apiError            bool
	outcome             outcome

	// attachment
	attachment, sourceUUID jsonscan.Text

	// system
	cause            jsonscan.Text
	attempt, retries int
	endsTurn         bool
	// tokensLeft is what a compaction has left in the context.
	tokensLeft int64

	// progress
	parentToolID jsonscan.Text

	// value is the one thing that a small record has to say, such as a title.
	value jsonscan.Text
}

// part is a block of a message's content.
type part struct {
	kind, id, name jsonscan.Text
	// text is that of a text block or a result.
	text jsonscan.Text
	// raw is a tool call's arguments, or the content of its result if that is a list.
	raw    []byte
	failed bool
}

// outcome is what a tool's result says of the work that the tool started.
type outcome struct {
	status, agentID, runID jsonscan.Text
	// These are of a team that was made, or of a teammate that was spawned.
	team, leadID, teammateID, name jsonscan.Text
	// refused says that the tool did nothing, although it reports no error.
	refused bool
}

// parse replaces e with a line, and reports whether that is a whole JSON object.
func (e *entry) parse(line []byte) bool {
	*e = entry{parts: e.parts[:0]}
	s := jsonscan.New(line)
	if s.Peek() != '{' {
		return false
	}
	for key := range s.Members() {
		e.member(s, key)
	}
	if e.kind == nil {
		e.kind = e.role
	}
	return s.Done()
}

func (e *entry) member(s *jsonscan.Scanner, key []byte) {
	switch string(key) {
	case "type":
		e.kind = s.Text()
	case "subtype":
		e.subtype = s.Text()
	case "uuid":
		e.uuid = readName(s)
	case "parentUuid":
		e.parentUUID = readName(s)
	case "leafUuid":
		e.leafUUID = readName(s)
	case "sessionId":
		e.sessionID = readName(s)
	case "agentId":
		e.agentID = readName(s)
	case "teamName":
		e.team = readName(s)
	case "agentName":
		e.teammate = readName(s)
	case "cwd", "relocatedCwd":
		e.cwd = readName(s)
	case "gitBranch":
		e.branch = readName(s)
	case "compactMetadata":
		for key := range s.Members() {
			if string(key) == "postTokens" {
				e.tokensLeft = e.count(s)
			}
		}
	case "version":
		e.version = readName(s)
	case "timestamp":
		e.timestamp = s.Text()
	case "isSidechain":
		e.sidechain = s.Bool()
	case "isMeta":
		e.meta = s.Bool()
	case "isCompactSummary":
		e.compactSummary = s.Bool()
	case "forkedFrom":
		e.forked = s.Peek() == '{'
	case "requestSessionId":
		e.requestSessionID = s.Text()
	case "requestId":
		e.requestID = readName(s)
	case "requestRef":
		e.requestRef = readName(s)
	case "isApiErrorMessage":
		e.apiError = s.Bool()
	case "message":
		e.parseMessage(s)
	case "toolUseResult", "data":
		e.outcome.parse(s)
	case "attachment":
		e.parseAttachment(s)
	case "error":
		e.parseError(s)
	case "preventContinuation":
		e.endsTurn = s.Bool()
	case "retryAttempt":
		e.attempt = int(e.count(s))
	case "maxRetries":
		e.retries = int(e.count(s))
	case "parentToolUseID":
		e.parentToolID = s.Text()
	case "customTitle", "aiTitle", "summary", "agentSetting", "content":
		e.value = s.Text()
	}
}

func (e *entry) parseMessage(s *jsonscan.Scanner) {
	for key := range s.Members() {
		switch string(key) {
		case "id":
			e.messageID = readName(s)
		case "model":
			e.model = readName(s)
		case "role":
			e.role = s.Text()
		case "stop_reason":
			e.stopReason = s.Text()
		case "content":
			e.parts = appendParts(e.parts, s)
		case "usage":
			for key := range s.Members() {
				if string(key) == "iterations" {
					e.parseIterations(s)
				} else {
					e.parseCount(s, key, &e.usage)
				}
			}
		}
	}
}

func (e *entry) parseIterations(s *jsonscan.Scanner) {
	for range s.Elements() {
		var it iteration
		for key := range s.Members() {
			switch string(key) {
			case "type":
				it.Type = s.Text().Reuse("message")
			case "model":
				it.Model = s.Text().String()
			default:
				e.parseCount(s, key, &it.usage)
			}
		}
		e.usage.Iterations = append(e.usage.Iterations, it)
	}
}

func (e *entry) parseCount(s *jsonscan.Scanner, key []byte, u *usage) {
	switch string(key) {
	case "input_tokens":
		u.Input, e.hasCounts = e.count(s), true
	case "output_tokens":
		u.Output, e.hasCounts = e.count(s), true
	case "cache_read_input_tokens":
		u.CacheRead = e.count(s)
	case "cache_creation_input_tokens":
		u.CacheWrite = e.count(s)
	case "speed":
		u.Speed = s.Text().Reuse("standard")
	case "inference_geo":
		u.Geography = s.Text().Reuse("not_available")
	case "server_tool_use":
		for key := range s.Members() {
			if string(key) == "web_search_requests" {
				u.ServerTools.WebSearches = e.count(s)
			}
		}
	case "cache_creation":
		for key := range s.Members() {
			if string(key) == "ephemeral_1h_input_tokens" {
				u.ByLifetime.OneHour = e.count(s)
			}
		}
	}
}

// readName reads an id or a path.
func readName(s *jsonscan.Scanner) jsonscan.Text {
	if t := s.Text(); len(t) <= maxName {
		return t
	}
	return nil
}

func (e *entry) count(s *jsonscan.Scanner) int64 {
	n := s.Number()
	if n < 0 || n > maxCount {
		e.hasImplausibleCount = true
		return 0
	}
	return int64(n)
}

func (e *entry) parseAttachment(s *jsonscan.Scanner) {
	for key := range s.Members() {
		switch string(key) {
		case "type":
			e.attachment = s.Text()
		case "source_uuid":
			e.sourceUUID = readName(s)
		case "prompt":
			e.parts = appendParts(e.parts, s)
		case "message":
			e.value = s.Text()
		}
	}
}

func (e *entry) parseError(s *jsonscan.Scanner) {
	if s.Peek() == '"' {
		e.cause = s.Text()
		return
	}
	for key := range s.Members() {
		if string(key) == "formatted" || string(key) == "message" && e.cause == nil {
			e.cause = s.Text()
		}
	}
}

func (o *outcome) parse(s *jsonscan.Scanner) {
	for key := range s.Members() {
		switch string(key) {
		case "status":
			o.status = s.Text()
		case "agentId":
			o.agentID = readName(s)
		case "team_name":
			o.team = readName(s)
		case "teammate_id":
			o.teammateID = readName(s)
		case "lead_agent_id":
			o.leadID = readName(s)
		case "name":
			o.name = readName(s)
		case "success":
			o.refused = !s.Bool()
		case "runId":
			o.runID = readName(s)
		}
	}
}

// isSynthetic reports whether Claude Code wrote an assistant line in the model's place.
func (e *entry) isSynthetic() bool { return e.apiError || e.model.Is(syntheticModel) }

// time returns when the entry was written, or zero if it has no plausible time.
func (e *entry) time() time.Time {
	var at time.Time
	if len(e.timestamp) == 0 || at.UnmarshalText(e.timestamp) != nil {
		return time.Time{}
	}
	return harness.PlausibleTime(at)
}
