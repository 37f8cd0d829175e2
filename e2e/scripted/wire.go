package scripted

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// content is a message's body, which every protocol gives as a string or as a list of blocks.
type content []block

type block struct {
	Type    string  `json:"type"`
	Text    string  `json:"text"`
	Content content `json:"content"` // of a tool result
	// Encrypted is what one Codex agent tells another. Only the real API encrypts it.
	Encrypted string `json:"encrypted_content"`
}

func (c *content) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*c = content{{Type: "text", Text: text}}
		return nil
	}
	return json.Unmarshal(data, (*[]block)(c))
}

func (c content) String() string {
	var texts []string
	for _, b := range c {
		if text := b.Text + b.Encrypted; text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}

// choices gives a question's options the form that all harnesses take.
func choices(options []string) []object {
	list := make([]object, len(options))
	for i, option := range options {
		list[i] = object{"label": option, "description": option}
	}
	return list
}

func encode(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("a script holds a value that is not JSON: %v", err))
	}
	return string(data)
}

// Write errors are ignored from here on: the request's context tells when a client has left.

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, encode(body))
}

// writeEvent sends one server-sent event. Its name may be empty.
func writeEvent(w http.ResponseWriter, name, data string) {
	w.Header().Set("Content-Type", "text/event-stream")
	if name != "" {
		fmt.Fprintf(w, "event: %s\n", name)
	}
	fmt.Fprintf(w, "data: %s\n\n", data)
	_ = http.NewResponseController(w).Flush()
}
