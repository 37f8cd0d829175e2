package v1

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"strings"
	"time"

	"golang.org/x/mod/semver"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/model"
)

// This file turns OpenCode's messages and parts into calls and steps. Its
// events and its database hold them in the same JSON, so both lead to the
// same ids.

// unixMilli is OpenCode's form of a time. Zero means none.
type unixMilli int64

func (ms unixMilli) time() time.Time {
	return harness.PlausibleTime(time.UnixMilli(int64(ms)))
}

// latestOf returns the latest of some times. One that is damaged does not hide the others.
func latestOf(times ...unixMilli) (latest unixMilli) {
	for _, ms := range times {
		if ms > latest && !ms.time().IsZero() {
			latest = ms
		}
	}
	return latest
}

// modelRef names a model.
type modelRef struct {
	ProviderID string `json:"providerID"`
	ModelID    string `json:"modelID"`
}

// String returns provider/model, or "" for no model.
func (m *modelRef) String() string {
	if m == nil || m.ModelID == "" {
		return ""
	}
	return strings.TrimPrefix(m.ProviderID+"/"+m.ModelID, "/")
}

// tokens are OpenCode's counts. But for Total, they never overlap in a supported release.
type tokens struct {
	Total     int64 `json:"total"`
	Input     int64 `json:"input"`
	Output    int64 `json:"output"`
	Reasoning int64 `json:"reasoning"`
	Cache     struct {
		Read  int64 `json:"read"`
		Write int64 `json:"write"`
	} `json:"cache"`
}

// Bounds of a plausible call. A figure outside them is damage, and counts as none.
const (
	maxCallTokens  = 1 << 40
	maxCallDollars = 1e6
)

func plausible[N int64 | float64](n, limit N) N {
	if n < 0 || n > limit {
		return 0
	}
	return n
}

// separateReasoning takes the reasoning out of Output, where releases before
// 1.3.16 counted it too. The total tells best: a session has the release that
// created it, and a later one may have gone on with it.
func (t *tokens) separateReasoning(sessionRelease string) {
	rest := t.Input + t.Output + t.Cache.Read + t.Cache.Write
	switch {
	case t.Reasoning <= 0 || t.Reasoning > t.Output || t.Total == rest+t.Reasoning:
	case t.Total == rest || overlapsReasoning(sessionRelease):
		t.Output -= t.Reasoning
	}
}

func overlapsReasoning(release string) bool {
	v := "v" + release
	isPreview := strings.HasPrefix(release, "0.0.0-") // of any age
	return semver.IsValid(v) && !isPreview && semver.Compare(v, "v1.3.16") < 0
}

func (t tokens) counts() model.Tokens {
	return model.Tokens{
		Input:      plausible(t.Input, maxCallTokens),
		Output:     plausible(t.Output, maxCallTokens) + plausible(t.Reasoning, maxCallTokens),
		CacheRead:  plausible(t.Cache.Read, maxCallTokens),
		CacheWrite: plausible(t.Cache.Write, maxCallTokens),
	}
}

// message is a prompt, or one model call.
type message struct {
	ID   string `json:"id"`
	Role string `json:"role"`
	Time struct {
		Created   unixMilli `json:"created"`
		Completed unixMilli `json:"completed"`
	} `json:"time"`

	modelRef
	// Mode is the OpenCode agent that made the call.
	Mode string `json:"mode"`
	Path struct {
		Cwd string `json:"cwd"`
	} `json:"path"`
	Cost   float64 `json:"cost"`
	Tokens tokens  `json:"tokens"`
	// Finish is why the model stopped. It arrives with the tokens, once the call's tools are done.
	Finish string   `json:"finish"`
	Error  *failure `json:"error"`
}

func (m message) isCall() bool { return m.Role == "assistant" }

// isCompaction reports whether the call sums up the conversation, and so is no reply.
func (m message) isCompaction() bool { return m.Mode == "compaction" }

// call returns the ledger's entry for a message that isCall.
func (m message) call() model.Call {
	refused := m.Error != nil && m.Error.Data.StatusCode != 0
	// Early releases did not record Finish.
	finished := m.Finish != "" || m.Time.Completed != 0 && m.Error == nil && m.Tokens != tokens{}
	return model.Call{
		ID:           common.Name + ":" + m.ID,
		Model:        m.String(),
		Time:         m.Time.Created.time(),
		Tokens:       m.Tokens.counts(),
		ReportedCost: model.Dollars(plausible(m.Cost, maxCallDollars)),
		Partial:      !finished && !refused,
		DedupKey:     m.dedupKey(),
	}
}

// dedupKey is made of what a fork's copy keeps of a call. It leaves out the tokens,
// which the call lacks while it is under way.
func (m message) dedupKey() string {
	if m.Time.Created == 0 {
		return ""
	}
	return fmt.Sprintf("%s:%d:%x", common.Name, m.Time.Created, checksum(0, m.String(), m.Mode, m.Path.Cwd))
}

// checksum extends a checksum by some texts.
func checksum(sum uint32, texts ...string) uint32 {
	for _, text := range texts {
		sum = crc32.Update(sum, crc32.IEEETable, append([]byte(text), 0))
	}
	return sum
}

// part is a piece of a message.
type part struct {
	ID        string `json:"id"`
	MessageID string `json:"messageID"`
	Type      string `json:"type"`

	Text string `json:"text"`
	// Synthetic marks text that no person wrote.
	Synthetic bool `json:"synthetic"`
	Time      span `json:"time"`

	// Tokens are those of a step-finish part.
	Tokens tokens `json:"tokens"`

	Tool  string `json:"tool"`
	State struct {
		Status string         `json:"status"`
		Input  map[string]any `json:"input"`
		Output string         `json:"output"`
		Error  string         `json:"error"`
		// Metadata is in each tool's own form.
		Metadata json.RawMessage `json:"metadata"`
		Time     span            `json:"time"`
	} `json:"state"`
}

type span struct {
	Start unixMilli `json:"start"`
	End   unixMilli `json:"end"`
}

// step returns the trace's entry for a part of a message, if it has one yet.
func (p part) step(of message) (model.Step, bool) {
	switch {
	case p.Type == "tool" && p.State.Status != "pending":
		outcome := p.outcome()
		return model.Step{
			ID:      p.ID,
			Kind:    model.StepTool,
			Tool:    p.Tool,
			Label:   toolLabel(p.Tool, p.State.Input, of.Path.Cwd),
			Output:  harness.Preview(cmp.Or(p.State.Error, outcome.Preview, p.State.Output)),
			Failed:  p.State.Status == "error" || outcome.Exit != 0,
			Time:    p.State.Time.Start.time(),
			EndedAt: p.State.Time.End.time(),
		}, true
	case p.Type == "compaction":
		return model.Step{ID: p.ID, Kind: model.StepNote, Label: "Compacted the conversation", Time: of.Time.Created.time()}, true
	case p.Type != "text" || p.Synthetic || of.isCompaction() || strings.TrimSpace(p.Text) == "":
		return model.Step{}, false
	case of.isCall():
		return model.Step{ID: p.ID, Kind: model.StepMessage, Label: harness.Label(p.Text), Time: cmp.Or(p.Time.Start, of.Time.Created).time()}, true
	}
	return model.Step{ID: p.ID, Kind: model.StepPrompt, Label: harness.Label(p.Text), Time: of.Time.Created.time()}, true
}

// outcome is what OpenCode's own tools add to their output.
type outcome struct {
	// Exit is a command's status.
	Exit int `json:"exit"`
	// Preview is the start of a file, without the markup that the model gets.
	Preview string `json:"preview"`
	// Diff is what an edit changed.
	Diff string `json:"diff"`
	// SessionID is the subagent that a task started.
	SessionID string `json:"sessionId"`
}

func (p part) outcome() (o outcome) {
	_ = json.Unmarshal(p.State.Metadata, &o) // another form leaves it empty
	return o
}

// argument returns one of a tool call's arguments, if it is a text.
func (p part) argument(name string) string { return stringAt(p.State.Input, name) }

func (p part) isUnansweredTool() bool {
	return p.Type == "tool" && (p.State.Status == "pending" || p.State.Status == "running")
}

// wholeText returns all that a part's step shortens.
func (p part) wholeText() model.StepText {
	if p.Type != "tool" {
		return model.StepText{Input: p.Text}
	}
	return model.StepText{Input: p.wholeInput(), Output: cmp.Or(p.State.Error, p.State.Output)}
}

func (p part) wholeInput() string {
	main := map[string]string{"bash": "command", "task": "prompt", "apply_patch": "patchText"}
	if input := cmp.Or(p.outcome().Diff, p.argument(main[p.Tool])); input != "" || len(p.State.Input) == 0 {
		return input
	}
	if content := p.argument("content"); p.Tool == "write" {
		return p.argument("filePath") + "\n" + content
	}
	var arguments strings.Builder
	encoder := json.NewEncoder(&arguments)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(p.State.Input) // it came from JSON
	return strings.TrimSpace(arguments.String())
}

var toolNames = map[string]string{
	"apply_patch": "Patch", "bash": "Bash", "edit": "Edit", "glob": "Glob", "grep": "Grep", "list": "List",
	"question": "Ask", "read": "Read", "skill": "Skill", "task": "Task", "todowrite": "Update todos",
	"webfetch": "Fetch", "websearch": "Search", "write": "Write",
}

// toolLabel names a tool call that was made in the directory cwd.
func toolLabel(tool string, input map[string]any, cwd string) string {
	return harness.ToolLabel(cmp.Or(toolNames[tool], tool), toolSubject(input, cwd))
}

func toolSubject(input map[string]any, cwd string) string {
	field := func(name string) string { return stringAt(input, name) }
	if questions, _ := input["questions"].([]any); len(questions) > 0 {
		first, _ := questions[0].(map[string]any)
		return toolSubject(first, cwd)
	}
	return cmp.Or(field("command"), harness.ShortPath(cwd, field("filePath")), field("pattern"), field("url"), field("query"),
		field("question"), field("description"), field("name"), harness.ShortPath(cwd, field("path")))
}
