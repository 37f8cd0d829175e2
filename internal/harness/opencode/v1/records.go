package v1

import (
	"strconv"
	"strings"

	"golang.org/x/mod/semver"

	"covey/internal/harness/opencode/common/record"
	"covey/internal/model"
)

// This file turns OpenCode's messages into calls. Its events and its database
// hold them in the same JSON, so both lead to the same ids.

// modelRef names a model.
type modelRef struct {
	ProviderID string `json:"providerID"`
	ModelID    string `json:"modelID"`
}

// String returns provider/model, or "" for no model.
func (m *modelRef) String() string {
	if m == nil {
		return ""
	}
	return record.ModelName(m.ProviderID, m.ModelID)
}

// separateReasoning takes the reasoning out of Output, where releases before
// 1.3.16 counted it too. The total tells best: a session has the release that
// created it, and a later one may have gone on with it.
func separateReasoning(t *record.Tokens, sessionRelease string) {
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

// message is a prompt, or one model call.
type message struct {
	ID   string `json:"id"`
	Role string `json:"role"`
	// ParentID is the newest prompt that a call has.
	ParentID string `json:"parentID"`
	Time     struct {
		Created   record.Millis `json:"created"`
		Completed record.Millis `json:"completed"`
	} `json:"time"`

	modelRef
	// Mode is the OpenCode agent that made the call.
	Mode string `json:"mode"`
	Path struct {
		Cwd string `json:"cwd"`
	} `json:"path"`
	Cost   float64       `json:"cost"`
	Tokens record.Tokens `json:"tokens"`
	// Finish is why the model stopped. It arrives with the tokens, once the call's tools are done.
	Finish string   `json:"finish"`
	Error  *failure `json:"error"`
}

func (m message) isCall() bool { return m.Role == "assistant" }

// isCompaction reports whether the call sums up the conversation, and so is no reply.
func (m message) isCompaction() bool { return m.Mode == "compaction" }

// context returns what the message says of the context, which may be nothing. A compaction's own tokens are of what it replaces.
func (m message) context() model.ContextFill {
	switch {
	case !m.isCall():
	case !m.isCompaction():
		return model.ContextFill{Used: m.Tokens.Counts().Total()}
	case m.Finish != "" && m.Error == nil:
		return model.ContextFill{CompactedAt: m.Time.Created.Time()}
	}
	return model.ContextFill{}
}

// call returns the ledger's entry for a message that isCall.
func (m message) call() model.Call {
	refused := m.Error != nil && (m.Error.Data.StatusCode != 0 || record.IsStop(m.Error.Data.Message))
	// Early releases did not record Finish.
	finished := m.Finish != "" || m.Time.Completed != 0 && m.Error == nil && m.Tokens != record.Tokens{}
	return model.Call{
		ID:           record.CallID(m.ID),
		Model:        m.String(),
		Time:         m.Time.Created.Time(),
		Tokens:       m.Tokens.Counts(),
		ReportedCost: record.Cost(m.Cost),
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
	sum := record.Checksum(0, m.String(), m.Mode, m.Path.Cwd)
	return record.CallID(strconv.FormatInt(int64(m.Time.Created), 10) + ":" + strconv.FormatUint(uint64(sum), 16))
}
