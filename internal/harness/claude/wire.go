package claude

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"sync"
	"time"
)

// record is one line of Claude Code's stream-json output. Type says which of
// the other fields are set.
type record struct {
	Type      string    `json:"type"`
	Subtype   string    `json:"subtype"`
	UUID      string    `json:"uuid"`
	SessionID string    `json:"session_id"`
	Timestamp time.Time `json:"timestamp"`

	// assistant, user
	Message    message `json:"message"`
	IsAPIError bool    `json:"is_api_error_message"`
	// Error is Claude Code's name for a kind of failure, such as model_not_found.
	Error string `json:"error"`
	// APIError is more exact, where it is set.
	APIError       string `json:"api_error"`
	APIErrorParams struct {
		RateLimit rateLimit `json:"rate_limit_info"`
	} `json:"api_error_params"`

	// rate_limit_event
	RateLimit rateLimit `json:"rate_limit_info"`

	// stream_event
	Event streamEvent `json:"event"`

	// command_lifecycle
	CommandUUID string `json:"command_uuid"`
	State       string `json:"state"`

	// system
	Cwd         string `json:"cwd"`
	Model       string `json:"model"`
	Status      string `json:"status"`
	Attempt     int    `json:"attempt"`
	MaxRetries  int    `json:"max_retries"`
	ErrorStatus int    `json:"error_status"`
	// UsageLimit is set if a retry waits for a quota's reset.
	UsageLimit struct {
		Window   string `json:"rate_limit_type"`
		ResetsAt int64  `json:"resets_at"`
	} `json:"usage_limit"`
	Compaction struct {
		TokensLeft int64 `json:"post_tokens"`
	} `json:"compact_metadata"`

	// control_request, control_cancel_request
	RequestID string  `json:"request_id"`
	Request   request `json:"request"`

	// result
	IsError        bool     `json:"is_error"`
	Result         string   `json:"result"`
	Errors         []string `json:"errors"`
	APIErrorStatus int      `json:"api_error_status"`
	TerminalReason string   `json:"terminal_reason"`
	Turns          int      `json:"num_turns"`
	// TurnUsage is all that the turn used, by model.
	TurnUsage    usageByModel `json:"model_usage_since_last_result"`
	SessionUsage usageByModel `json:"modelUsage"`
}

// streamEvent is an event of the Messages API, passed on as it arrives.
type streamEvent struct {
	Type    string  `json:"type"`
	Message message `json:"message"`
	Block   block   `json:"content_block"`
	Delta   struct {
		Text string `json:"text"`
	} `json:"delta"`
	Usage usage `json:"usage"`
}

// request is something that Claude Code wants of the program that runs it.
type request struct {
	Subtype   string          `json:"subtype"`
	Tool      string          `json:"tool_name"`
	ToolUseID string          `json:"tool_use_id"`
	Input     json.RawMessage `json:"input"`
	Callback  string          `json:"callback_id"`
}

// message is a message of the conversation, alike in the stream and in a transcript.
type message struct {
	ID         string  `json:"id"`
	Model      string  `json:"model"`
	Content    content `json:"content"`
	StopReason string  `json:"stop_reason"`
	Usage      usage   `json:"usage"`
}

// content is written as a list of blocks, or as a string for a lone text.
type content []block

type block struct {
	Type string `json:"type"`
	Text string `json:"text"`

	// tool_use
	ID    string          `json:"id"`
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input"`

	// tool_result
	ToolUseID string  `json:"tool_use_id"`
	Content   content `json:"content"`
	IsError   bool    `json:"is_error"`
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return decode(data, (*[]block)(c))
	}
	*c = content{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

func (c content) text() string {
	var texts []string
	for _, b := range c {
		if b.Type == "text" {
			texts = append(texts, b.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// decode leaves out a field that has an unexpected type, and keeps the rest:
// records of different types use one name for different things.
func decode(data []byte, v any) error {
	err := json.Unmarshal(data, v)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped {
		return nil
	}
	return err
}

// object is a JSON object on its way to Claude Code.
type object = map[string]any

// outsideMention matches an @path that may lead out of the worker's folder.
var outsideMention = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[^!-~])@(?:"?[/~]|\S*\.\.|"[^"]*\.\.)`)
})

func userMessage(id, background, text string) object {
	var content any = text
	if background != "" {
		content = []object{{"type": "text", "text": background}, {"type": "text", "text": text}}
	}
	m := object{"type": "user", "uuid": id, "message": object{"role": "user", "content": content}}
	// This keeps the text from running as a slash command, and from attaching a file that it would take an
	// ask to read. It also costs the turn its opening reminders, so other messages go without.
	if strings.HasPrefix(strings.TrimSpace(text), "/") || outsideMention().MatchString(background+"\n"+text) {
		m["client_composed"] = true
	}
	return m
}

// The callbacks that covey asks for.
const (
	// directoryCallback comes before each tool call. Nothing else in the stream says in which directory that is made.
	directoryCallback = "directory"
	// boundaryCallback comes once all tools of a model call have returned, and can prevent the next call.
	boundaryCallback = "boundary"
	// promptCallback comes before a message is taken up, and can prevent that.
	promptCallback = "prompt"
)

func initializeRequest() object {
	hooks := object{
		"PreToolUse":       []object{{"hookCallbackIds": []string{directoryCallback}}},
		"PostToolBatch":    []object{{"hookCallbackIds": []string{boundaryCallback}}},
		"UserPromptSubmit": []object{{"hookCallbackIds": []string{promptCallback}}},
	}
	return object{"type": "control_request", "request_id": "initialize", "request": object{"subtype": "initialize", "hooks": hooks}}
}

func controlResponse(requestID string, response object) object {
	return object{"type": "control_response", "response": object{"subtype": "success", "request_id": requestID, "response": response}}
}

func controlError(requestID, reason string) object {
	return object{"type": "control_response", "response": object{"subtype": "error", "request_id": requestID, "error": reason}}
}
