package history

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"covey/internal/model"
)

// NewCodex starts a history in Codex's sessions folder.
func NewCodex(dir string, seed uint64) (*Archive, error) {
	r := newRandom(seed)
	return &Archive{format: &codex{random: r, dir: dir, paths: map[*session]string{}, unsaved: map[*session]*bytes.Buffer{}}, rand: r}, os.MkdirAll(dir, 0o700)
}

type codex struct {
	*random
	dir     string
	paths   map[*session]string
	unsaved map[*session]*bytes.Buffer
}

func (x *codex) line(s *session, kind, payload string, args ...any) {
	if x.unsaved[s] == nil {
		x.unsaved[s] = new(bytes.Buffer)
	}
	fmt.Fprintf(x.unsaved[s], `{"timestamp":%q,"ordinal":%d,"type":%q,"payload":{%s}}`+"\n", s.now.Format(timestampFormat), s.entries, kind, fmt.Sprintf(payload, args...))
	s.entries++
}

func (x *codex) item(s *session, fields string, args ...any) {
	x.line(s, "event_msg", `"type":"item_completed","thread_id":%q,"item":{"id":%q,%s},"started_at_ms":%d,"completed_at_ms":%[4]d`,
		s.id, x.uuid(), fmt.Sprintf(fields, args...), s.now.UnixMilli())
}

func (x *codex) begin(s *session) {
	s.id = x.uuid()
	x.paths[s] = filepath.Join(x.dir, s.now.Format("2006/01/02/rollout-2006-01-02T15-04-05-")+s.id+".jsonl")
	source := `"cli"`
	if s.parent != "" {
		source = fmt.Sprintf(`{"subagent":{"thread_spawn":{"parent_thread_id":%q,"depth":1}}}`, s.parent)
	}
	x.line(s, "session_meta", `"id":%q,"timestamp":%q,"cwd":%q,"cli_version":"0.169.0","source":%s,"model_provider":"openai","history_mode":"paginated"`,
		s.id, s.now.Format(timestampFormat), s.cwd, source)
}

func (x *codex) prompt(s *session, text string) {
	s.tick(x.random)
	turn := x.uuid()
	x.line(s, "event_msg", `"type":"task_started","turn_id":%q`, turn)
	x.line(s, "turn_context", `"turn_id":%q,"cwd":%q,"model":"gpt-5.5"`, turn, s.cwd)
	x.line(s, "response_item", `"type":"message","role":"user","content":[{"type":"input_text","text":"%s"}]`, text)
	x.item(s, `"type":"UserMessage","content":[%s]`, textBlock(text))
}

func (x *codex) call(s *session, c call) {
	s.tick(x.random)
	if c.thinking != "" {
		x.line(s, "response_item", `"type":"reasoning","summary":[{"type":"summary_text","text":"%s"}],"encrypted_content":%q`, c.thinking, x.signature())
	}
	if c.text != "" {
		x.item(s, `"type":"AgentMessage","content":[{"type":"Text","text":"%s"}]`, c.text)
		x.line(s, "response_item", `"type":"message","role":"assistant","content":[{"type":"output_text","text":"%s"}]`, c.text)
	}
	id := "call_" + x.hex(24)
	if c.child != "" {
		x.line(s, "response_item", `"type":"function_call","name":"spawn_agent","arguments":"{\"message\":\"Look around.\"}","call_id":%q`, id)
	} else if c.command != "" {
		x.line(s, "response_item", `"type":"function_call","name":"exec_command","arguments":"{\"cmd\":\"%s\"}","call_id":%q`, c.command, id)
	}
	x.line(s, "token_usage_record", `"thread_id":%q,"response_id":"resp_%s","usage":%s,"thread_token_usage":%s`, s.id, x.hex(32), codexUsage(c.tokens), codexUsage(s.total))
	if c.command != "" {
		x.item(s, `"type":"CommandExecution","command":["/bin/bash","-lc",%q],"status":"completed","aggregated_output":"%s","exit_code":0`, c.command, c.output)
	}
	if c.usesTool() {
		x.line(s, "response_item", `"type":"function_call_output","call_id":%q,"output":"%s"`, id, c.output)
	}
	x.line(s, "event_msg", `"type":"token_count","info":{"total_token_usage":%s,"last_token_usage":%s}`, codexUsage(s.total), codexUsage(c.tokens))
}

func (x *codex) endTurn(s *session, reply string) {
	x.line(s, "event_msg", `"type":"task_complete","last_agent_message":"%s"`, reply)
}

func codexUsage(t model.Tokens) string {
	return fmt.Sprintf(`{"input_tokens":%d,"cached_input_tokens":%d,"output_tokens":%d,"reasoning_output_tokens":10,"total_tokens":%d}`,
		t.Input+t.CacheRead, t.CacheRead, t.Output, t.Total())
}

func (x *codex) commit() (err error) {
	for s, lines := range x.unsaved {
		err = errors.Join(err, appendFile(x.paths[s], lines.Bytes()))
	}
	clear(x.unsaved)
	return err
}

func (*codex) close() error { return nil }

func appendFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}
