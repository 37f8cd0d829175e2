package history

import (
	"fmt"
	"strings"
)

// NewOpenCode2 creates a database of OpenCode 2. Each of its sessions has a call for its title, which has no message.
func NewOpenCode2(path string, seed uint64) (*Archive, error) {
	a := &Archive{rand: newRandom(seed)}
	d, err := openDatabase(path, `
		CREATE TABLE session_v2 (`+sessionColumns+`, fork_session_id text);
		CREATE TABLE session_message (id text PRIMARY KEY, session_id text, type text, seq integer, time_created integer, time_updated integer, data text);
		CREATE UNIQUE INDEX message_by_seq ON session_message (session_id, seq);
		CREATE INDEX message_by_type ON session_message (session_id, type, seq);
		CREATE INDEX message_by_session ON session_message (session_id, time_created, id);
		CREATE INDEX message_by_time ON session_message (time_created);`, a.rand)
	a.format = openCode2{d, a}
	return a, err
}

type openCode2 struct {
	*database
	archive *Archive
}

func (o openCode2) begin(s *session) {
	o.insertSession("session_v2", "2.2.5", s)
	if s.parent == "" {
		o.archive.spend(s)
	}
}

func (o openCode2) message(s *session, kind, fields string) {
	start, end := o.span(s)
	s.entries++
	o.exec(`INSERT INTO session_message VALUES (?, ?, ?, ?, ?, ?, ?)`, o.id("msg"), s.id, kind, s.entries, start, end,
		fmt.Sprintf(`{"time":{"created":%d,"completed":%d},%s}`, start, end, fields))
}

func (o openCode2) prompt(s *session, text string) { o.message(s, "user", `"text":"`+text+`"`) }

func (o openCode2) call(s *session, c call) {
	times := fmt.Sprintf(`"time":{"created":%d,"ran":%[1]d,"completed":%[1]d}`, s.now.UnixMilli())
	var content []string
	add := func(format string, args ...any) { content = append(content, fmt.Sprintf(format, args...)) }
	if c.thinking != "" {
		add(`{"type":"reasoning","text":"%s","native":{"signature":%q},%s}`, c.thinking, o.signature(), times)
	}
	if c.text != "" {
		content = append(content, textBlock(c.text))
	}
	const tool = `{"type":"tool","id":"toolu_%s","name":%q,"executed":false,"state":{"status":"completed","input":%s,"content":[%s],"metadata":%s},%s}`
	if c.child != "" {
		add(tool, o.hex(24), "subagent", `{"agent":"explore","description":"explore","prompt":"Look around."}`, textBlock(c.output), `{"sessionID":"`+c.child+`"}`, times)
	} else if c.command != "" {
		add(tool, o.hex(24), "shell", `{"command":"`+c.command+`"}`, textBlock(c.output), `{"status":"completed","truncated":false,"exit":0}`, times)
	}
	o.message(s, "assistant", fmt.Sprintf(
		`"agent":"build","model":{"id":%q,"providerID":"anthropic"},"content":[%s],"snapshot":{"start":%q,"end":%[3]q,"files":[]},"finish":%q,%s`,
		openCodeModel, strings.Join(content, ","), o.hex(40), c.openCodeFinish(), c.openCodeUsage()))
}

func (o openCode2) endTurn(s *session, _ string) {
	o.message(s, "idle", `"outcome":"succeeded"`)
	o.updateSession("session_v2", s)
}
