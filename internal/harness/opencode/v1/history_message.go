package v1

import (
	"encoding/json"

	"covey/internal/harness/format/jsonscan"
	"covey/internal/harness/opencode/common/record"
)

// storedMessage is a message with the fields that only history needs.
type storedMessage struct {
	message
	// Agent and Model are what a prompt asks for.
	Agent string
	Model modelRef
	// Parts are those of the first releases, which kept them in the message.
	Parts []part
	// hasTokens says that the message has its counts in the known form, be they zero.
	hasTokens bool
}

// scan reads a message, and reports whether it is well formed. A field of an unexpected type costs only that field.
func (m *storedMessage) scan(data []byte) bool {
	var metadata record.Object
	s := jsonscan.New(data)
	isObject := s.Peek() == '{'
	for key := range s.Members() {
		switch string(key) {
		case "role":
			m.Role = s.Text().String()
		case "time":
			m.Time.Created, m.Time.Completed = record.ScanTimes(s)
		case "providerID":
			m.ProviderID = s.Text().String()
		case "modelID":
			m.ModelID = s.Text().String()
		case "mode":
			m.Mode = s.Text().String()
		case "path":
			m.Path.Cwd = record.Object(s.Raw()).Text("cwd")
		case "cost":
			m.Cost = s.Number()
		case "tokens":
			m.hasTokens = m.Tokens.Scan(s)
		case "finish":
			m.Finish = s.Text().String()
		case "error":
			_ = json.Unmarshal(s.Raw(), &m.Error) // what fits is of use
		case "agent":
			m.Agent = s.Text().String()
		case "model":
			ref := record.Object(s.Raw())
			m.Model = modelRef{ProviderID: ref.Text("providerID"), ModelID: ref.Text("modelID")}
		case "parts":
			for range s.Elements() {
				var p part
				p.scan(s.Raw())
				m.Parts = append(m.Parts, p)
			}
		case "metadata":
			metadata = s.Raw()
		}
	}
	// The first releases kept most fields there.
	if metadata != nil && m.Time.Created == 0 {
		m.Time.Created, m.Time.Completed = record.ScanTimes(jsonscan.New(metadata.Member("time")))
		_ = json.Unmarshal(metadata.Member("error"), &m.Error)
		_ = json.Unmarshal(metadata.Member("assistant"), &m.message)
	}
	return isObject && s.Done()
}
