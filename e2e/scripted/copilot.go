package scripted

import (
	"regexp"
	"sync"
)

// copilot has the names of Copilot CLI's tools, which it offers over chat completions.
type copilot struct{}

func (copilot) shell(command string) toolCall {
	return toolCall{"bash", object{"command": command, "description": "Run a command"}}
}

func (c copilot) escalate(command string) toolCall { return c.shell(command) }

func (copilot) subagent(description, prompt string) toolCall {
	return toolCall{"task", object{"name": "helper", "description": description, "prompt": prompt, "agent_type": "general-purpose", "mode": "sync"}}
}

func (copilot) read(path string) toolCall { return toolCall{"view", object{"path": path}} }

func (copilot) write(path, content string) toolCall {
	return toolCall{"create", object{"path": path, "file_text": content}}
}

func (copilot) grep(pattern string) toolCall {
	return toolCall{"grep", object{"pattern": pattern, "output_mode": "content"}}
}

func (copilot) question(text string, options []string) toolCall {
	return toolCall{"ask_user", object{"question": text, "choices": options}}
}

func (copilot) covey(name string, arguments object) toolCall {
	return toolCall{"covey-" + name, arguments}
}

var (
	copilotSession = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`Session folder: .*/session-state/([\w-]+)`) })
	copilotClock   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^<current_datetime>[^<]*</current_datetime>\s*`) })
)

// tidyCopilot finds the session, which only the system prompt names, and takes the time off each prompt.
func (r *Request) tidyCopilot() {
	if match := copilotSession().FindStringSubmatch(r.System); match != nil {
		r.Session = match[1]
	}
	for i, m := range r.Messages {
		r.Messages[i].Text = copilotClock().ReplaceAllString(m.Text, "")
	}
}
