package harness

import (
	"encoding/json"
	"strings"
)

// ErrorMessage replaces an API's JSON error body, which a harness may pass on whole, with the message in it.
// The words around the body stay, and so does a body without a message.
func ErrorMessage(said string) string {
	start := strings.IndexByte(said, '{')
	if start < 0 {
		return said
	}
	var body any
	decoder := json.NewDecoder(strings.NewReader(said[start:]))
	if decoder.Decode(&body) != nil {
		return said
	}
	message := messageIn(body)
	if message == "" {
		return said
	}
	return said[:start] + message + said[start+int(decoder.InputOffset()):]
}

// QuoteError is Quote for what a harness says of an error.
func QuoteError(said string) string { return Quote(ErrorMessage(said)) }

func messageIn(value any) string {
	switch value := value.(type) {
	case string:
		return ErrorMessage(value) // a gateway quotes its provider's body
	case map[string]any:
		for _, key := range []string{"message", "detail", "error", "data"} {
			if message := messageIn(value[key]); message != "" {
				return message
			}
		}
	}
	return ""
}
