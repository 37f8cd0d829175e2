package claude

import (
	"covey/internal/harness"
	"covey/internal/harness/format/jsonscan"
)

var textKind = jsonscan.Text("text")

// appendParts reads content, which is a list of blocks or a lone text.
func appendParts(parts []part, s *jsonscan.Scanner) []part {
	if s.Peek() == '"' {
		return append(parts, part{kind: textKind, text: s.Text()})
	}
	for range s.Elements() {
		var p part
		for key := range s.Members() {
			switch string(key) {
			case "type":
				p.kind = s.Text()
			case "id", "tool_use_id":
				p.id = readName(s)
			case "name":
				p.name = readName(s)
			case "is_error":
				p.failed = s.Bool()
			case "text", "content", "input":
				if s.Peek() == '"' {
					p.text = s.Text()
				} else {
					p.raw = s.Raw()
				}
			}
		}
		if p.kind != nil {
			parts = append(parts, p)
		}
	}
	return parts
}

// joinTexts returns the text blocks as one text, without a copy if there is only one.
func joinTexts(parts []part) jsonscan.Text {
	var joined jsonscan.Text
	for _, p := range parts {
		switch {
		case !p.kind.Is("text"):
		case joined == nil:
			joined = p.text[:len(p.text):len(p.text)] // so that append leaves the line alone
		default:
			joined = append(append(joined, `\n`...), p.text...)
		}
	}
	return joined
}

// output returns the text of a tool's result.
func (p part) output() jsonscan.Text {
	if p.raw == nil {
		return p.text
	}
	return joinTexts(appendParts(nil, jsonscan.New(p.raw)))
}

func label(t jsonscan.Text) string { return t.Shorten(harness.Label) }

func outputPreview(result string) string { return harness.Preview(toolOutput(result)) }

// arguments returns as much of a tool call's arguments as names the call.
func (p part) arguments() toolArguments {
	var in toolArguments
	s := jsonscan.New(p.raw)
	for key := range s.Members() {
		switch string(key) {
		case "command":
			in.Command = label(s.Text())
		case "file_path":
			in.FilePath = s.Text().String()
		case "notebook_path":
			in.NotebookPath = s.Text().String()
		case "path":
			in.Path = s.Text().String()
		case "pattern":
			in.Pattern = label(s.Text())
		case "url":
			in.URL = label(s.Text())
		case "query":
			in.Query = label(s.Text())
		case "skill":
			in.Skill = label(s.Text())
		case "subject":
			in.Subject = label(s.Text())
		case "description":
			in.Description = label(s.Text())
		case "questions":
			return parseArguments(p.raw)
		}
	}
	return in
}
