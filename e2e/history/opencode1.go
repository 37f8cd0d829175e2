package history

import "fmt"

// NewOpenCode1 creates a database of OpenCode 1.x. It lacks the log of events, which covey does not read.
func NewOpenCode1(path string, seed uint64) (*Archive, error) {
	r := newRandom(seed)
	d, err := openDatabase(path, `
		CREATE TABLE session (`+sessionColumns+`);
		CREATE TABLE message (id text PRIMARY KEY, session_id text, time_created integer, time_updated integer, data text);
		CREATE TABLE part (id text PRIMARY KEY, message_id text, session_id text, time_created integer, time_updated integer, data text);
		CREATE INDEX message_by_session ON message (session_id, time_created, id);
		CREATE INDEX part_by_message ON part (message_id, id);
		CREATE INDEX part_by_session ON part (session_id);`, r)
	return &Archive{format: openCode1{d}, rand: r}, err
}

type openCode1 struct{ *database }

func (o openCode1) begin(s *session) { o.insertSession("session", "1.19.5", s) }

func (o openCode1) message(s *session, start, end int64, data string, parts ...string) {
	id := o.id("msg")
	o.exec(`INSERT INTO message VALUES (?, ?, ?, ?, ?)`, id, s.id, start, end, data)
	for _, part := range parts {
		o.exec(`INSERT INTO part VALUES (?, ?, ?, ?, ?, ?)`, o.id("prt"), id, s.id, start, end, part)
	}
}

func (o openCode1) prompt(s *session, text string) {
	start, end := o.span(s)
	o.message(s, start, end, fmt.Sprintf(
		`{"role":"user","time":{"created":%d},"agent":"build","model":{"providerID":"anthropic","modelID":%q},"summary":{"diffs":[]}}`,
		start, openCodeModel), textBlock(text))
}

func (o openCode1) call(s *session, c call) {
	start, end := o.span(s)
	snapshot, times := o.hex(40), fmt.Sprintf(`"time":{"start":%d,"end":%d}`, start, end)
	parts := []string{fmt.Sprintf(`{"snapshot":%q,"type":"step-start"}`, snapshot)}
	add := func(format string, args ...any) { parts = append(parts, fmt.Sprintf(format, args...)) }
	if c.thinking != "" {
		add(`{"type":"reasoning","text":"%s",%s,"metadata":{"anthropic":{"signature":%q}}}`, c.thinking, times, o.signature())
	}
	if c.text != "" {
		add(`{"type":"text","text":"%s",%s}`, c.text, times)
	}
	const tool = `{"type":"tool","tool":%q,"callID":"toolu_%s","state":{"status":"completed","input":%s,"output":"%s","metadata":%s,"title":"Look",%s}}`
	if c.child != "" {
		add(tool, "task", o.hex(24), `{"description":"explore","prompt":"Look around.","subagent_type":"explore"}`, c.output, `{"sessionId":"`+c.child+`"}`, times)
	} else if c.command != "" {
		add(tool, "bash", o.hex(24), `{"command":"`+c.command+`"}`, c.output, `{"output":"`+c.output+`","exit":0,"truncated":false}`, times)
	}
	add(`{"reason":%q,"snapshot":%q,"type":"step-finish",%s}`, c.openCodeFinish(), snapshot, c.openCodeUsage())
	o.message(s, start, end, fmt.Sprintf(
		`{"parentID":"msg_%s","role":"assistant","mode":"build","agent":"build","path":{"cwd":%q,"root":%[2]q},%s,`+
			`"modelID":%q,"providerID":"anthropic","time":{"created":%d,"completed":%d},"finish":%q}`,
		o.hex(26), s.cwd, c.openCodeUsage(), openCodeModel, start, end, c.openCodeFinish()), parts...)
}

func (o openCode1) endTurn(s *session, _ string) { o.updateSession("session", s) }
