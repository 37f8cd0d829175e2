package history

import (
	"bytes"
	"fmt"
	"time"

	"covey/internal/model"
)

// transcript is the file of one session or subagent, as it is being made up.
type transcript struct {
	gen                        *generator
	rand                       *random
	session, agent, cwd, model string

	out      bytes.Buffer
	lines    int
	lastLine string // its uuid
	now      time.Time
	lastCall model.Tokens
}

// inherit starts a fork: it repeats its source's lines under its own session id.
func (t *transcript) inherit(source *transcript) {
	t.out.Write(bytes.ReplaceAll(source.out.Bytes(), []byte(source.session), []byte(t.session)))
	t.cwd, t.lines, t.lastLine = source.cwd, source.lines, source.lastLine
	if source.now.After(t.now) {
		t.now = source.now
	}
}

// converse adds as many model calls, with their prompts and tool results.
func (t *transcript) converse(calls int) error {
	isSession, turnIsOver := t.agent == "", true
	for n := range calls {
		if turnIsOver {
			t.line("user", `"message":{"role":"user","content":"please fix %s"}`, t.rand.text(t.rand.between(40, 600)))
		}
		turnIsOver = n == calls-1 || isSession && t.rand.chance(0.12)
		switch {
		case turnIsOver:
			t.call("")
			if isSession {
				t.line("system", `"subtype":"turn_duration","durationMs":%d,"isMeta":false`, t.rand.between(2000, 300_000))
			}
		case isSession && t.rand.chance(0.045):
			if err := t.delegate(); err != nil {
				return err
			}
		default:
			t.useTool()
		}
	}
	return nil
}

// greet adds the shortest of turns.
func (t *transcript) greet() {
	t.line("user", `"message":{"role":"user","content":"say hi to %s"}`, t.rand.hex(6))
	t.line("assistant", `"message":{"model":"%s","id":"msg_01%s","role":"assistant","content":[%s],"stop_reason":"end_turn","usage":%s}`,
		t.model, t.rand.hex(22), textBlock("hi"), usageJSON(t.spend()))
}

func (t *transcript) useTool() {
	tool, input := "Bash", `{"command":"go test ./..."}`
	if t.rand.chance(0.75) {
		tool, input = []string{"Read", "Grep", "Edit"}[t.rand.IntN(3)], fmt.Sprintf(`{"file_path":"%s/f%d.go"}`, t.cwd, t.rand.IntN(99))
	}
	id := t.callTool(tool, input)
	t.line("user", `"message":{"role":"user","content":[{"tool_use_id":"%s","type":"tool_result","content":"%s"}]},`+
		`"toolUseResult":{"stdout":"%[2]s","stderr":"","interrupted":false}`, id, t.rand.toolOutput())
}

// delegate runs a subagent, and saves its transcript.
func (t *transcript) delegate() error {
	id := t.callTool("Agent", fmt.Sprintf(`{"description":"explore %s","prompt":"%s","subagent_type":"Explore"}`, t.rand.hex(4), t.rand.text(400)))
	t.gen.truth.Subagents++
	child := &transcript{
		gen: t.gen, rand: t.rand, session: t.session, cwd: t.cwd, now: t.now,
		agent: "a" + t.rand.hex(16), model: models[t.rand.IntN(len(models))],
	}
	if err := child.converse(t.rand.between(3, 22)); err != nil {
		return err
	}
	t.now = child.now
	t.line("user", `"message":{"role":"user","content":[{"tool_use_id":"%s","type":"tool_result","content":%s}]},`+
		`"toolUseResult":{"status":"completed","agentId":"%s","content":%[2]s,"totalDurationMs":60000,"totalTokens":%[4]d,"usage":%s}`,
		id, "["+textBlock(t.rand.text(1500))+"]", child.agent, child.lastCall.Total(), usageJSON(child.lastCall))
	return child.save()
}

func (t *transcript) callTool(name, input string) (id string) {
	id = "toolu_01" + t.rand.hex(22)
	t.call(fmt.Sprintf(`{"type":"tool_use","id":"%s","name":"%s","input":%s}`, id, name, input))
	return id
}

// call adds one model call, as a line for each of its blocks. One without a tool's block ends the turn.
func (t *transcript) call(toolBlock string) {
	var blocks []string
	if t.rand.chance(0.5) {
		blocks = append(blocks, fmt.Sprintf(`{"type":"thinking","thinking":"%s","signature":"%s"}`, t.rand.text(t.rand.between(80, 900)), t.rand.signature()))
	}
	if toolBlock == "" || t.rand.chance(0.6) {
		blocks = append(blocks, textBlock(t.rand.text(t.rand.between(40, 700))))
	}
	stop := `"end_turn"`
	if toolBlock != "" {
		blocks, stop = append(blocks, toolBlock), `"tool_use"`
	}

	id, request, tokens := "msg_01"+t.rand.hex(22), "req_011"+t.rand.hex(21), t.spend()
	outputGrows := t.agent != "" || t.rand.chance(0.3)
	for i, block := range blocks {
		soFar, stopReason := tokens, "null"
		if i == len(blocks)-1 {
			stopReason = stop
		} else if outputGrows {
			soFar.Output = int64(t.rand.between(1, 9))
		}
		t.line("assistant", `"message":{"model":"%s","id":"%s","type":"message","role":"assistant","content":[%s],`+
			`"stop_reason":%s,"stop_sequence":null,"usage":%s},"requestId":"%s"`, t.model, id, block, stopReason, usageJSON(soFar), request)
	}
}

// spend makes up a call's tokens and adds them to the truth.
func (t *transcript) spend() model.Tokens {
	const contextLimit = 170_000
	cached := t.lastCall.CacheRead + t.lastCall.CacheWrite
	if cached == 0 || cached > contextLimit {
		cached = int64(t.rand.between(9000, 20_000))
	}
	t.lastCall = model.Tokens{
		Input: int64(t.rand.between(1, 12)), Output: int64(t.rand.between(40, 1500)),
		CacheWrite: int64(t.rand.between(100, 4000)), CacheRead: cached,
	}
	t.gen.truth.add(t.lastCall, t.agent != "")
	return t.lastCall
}

// line adds a record of a type, with the fields that only that type has.
func (t *transcript) line(recordType, fields string, args ...any) {
	parent := "null"
	if t.lastLine != "" {
		parent = `"` + t.lastLine + `"`
	}
	t.lines++
	t.lastLine = t.rand.uuid()
	t.now = t.now.Add(time.Duration(t.rand.between(200, 9000)) * time.Millisecond)

	fmt.Fprintf(&t.out, `{"parentUuid":%s,"isSidechain":%t,"userType":"external","cwd":"%s","sessionId":"%s","version":"2.1.120","gitBranch":"main",`,
		parent, t.agent != "", t.cwd, t.session)
	if t.agent != "" {
		fmt.Fprintf(&t.out, `"agentId":"%s",`, t.agent)
	}
	fmt.Fprintf(&t.out, `"type":"%s",`, recordType)
	fmt.Fprintf(&t.out, fields, args...)
	fmt.Fprintf(&t.out, `,"uuid":"%s","timestamp":"%s"}`+"\n", t.lastLine, t.now.Format(timestampFormat))
}

func textBlock(text string) string { return `{"type":"text","text":"` + text + `"}` }

func usageJSON(t model.Tokens) string {
	return fmt.Sprintf(`{"input_tokens":%d,"output_tokens":%d,"cache_creation_input_tokens":%d,"cache_read_input_tokens":%d,`+
		`"cache_creation":{"ephemeral_5m_input_tokens":%[3]d,"ephemeral_1h_input_tokens":0},"service_tier":"standard"}`,
		t.Input, t.Output, t.CacheWrite, t.CacheRead)
}

func sum(a, b model.Tokens) model.Tokens {
	return model.Usage{Tokens: a}.Add(model.Usage{Tokens: b}).Tokens
}
