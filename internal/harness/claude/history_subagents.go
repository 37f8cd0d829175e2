package claude

import (
	"cmp"
	"hash/crc32"
	"slices"
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonscan"
	"covey/internal/model"
)

// Bounds on what a position remembers of inline subagents.
const (
	maxInline = 32
	maxRecent = 8
)

// spawn is what a tool call says of the subagent that it starts.
type spawn struct {
	Agent string `json:"agent,omitempty"`
	Title string `json:"title,omitempty"`
	// Prompt is a checksum, by which an inline subagent finds its call.
	Prompt uint32 `json:"prompt,omitempty"`
	// Resumes says that an earlier call started the subagent.
	Resumes bool `json:"resumes,omitempty"`
	// Child is the subagent's id, once that is known.
	Child string `json:"child,omitempty"`
}

func parseSpawn(arguments []byte, title string) *spawn {
	sp := &spawn{Title: title}
	s := jsonscan.New(arguments)
	for key := range s.Members() {
		switch string(key) {
		case "subagent_type":
			sp.Agent = label(s.Text())
		case "prompt":
			sp.Prompt = crc32.ChecksumIEEE(s.Text())
		case "resume":
			sp.Resumes = len(s.Text()) > 0
		}
	}
	return sp
}

// link returns what a tool call says of its subagent.
func (f *fileParser) link(toolID string, sp *spawn) harness.Link {
	link := harness.Link{Child: ref(f.Root, sp.Child).Key}
	if !sp.Resumes {
		link.ParentStep, link.Agent, link.Title = toolID, sp.Agent, sp.Title
	}
	return link
}

// addProgress takes in the first report of a subagent that is still running.
func (f *fileParser) addProgress(t *thread) {
	e := &f.entry
	if len(e.outcome.agentID) == 0 {
		return
	}
	if i := t.pendingIndex(e.parentToolID.String()); i >= 0 {
		if p := t.Pending[i]; p.Spawn != nil && p.Spawn.Child == "" {
			p.Spawn.Child = e.outcome.agentID.String()
			f.links = append(f.links, f.link(p.ID, p.Spawn))
		}
	}
}

// linkChild takes in the end of a tool call, if that started a subagent.
func (f *fileParser) linkChild(sp *spawn, end model.Step) {
	if sp == nil {
		return
	}
	outcome := f.entry.outcome
	sp.Child = cmp.Or(sp.Child, outcome.agentID.String())
	// A teammate in a pane of its own is name@team here, and is a session.
	if sp.Child == "" || strings.Contains(sp.Child, "@") {
		return
	}
	link := f.link(end.ID, sp)
	switch status := string(outcome.status); {
	case status == "async_launched", status == "teammate_spawned":
	case end.Failed && (strings.HasPrefix(end.Output, interruptMark) || strings.HasPrefix(end.Output, "The user doesn't want")):
		link.Turn = model.Turn{State: model.TurnInterrupted, Time: f.Clock}
	case end.Failed, strings.HasPrefix(end.Output, apiErrorMark):
		link.Turn = model.Turn{State: model.TurnFailed, Reason: end.Output, Time: f.Clock}
	default:
		link.Turn = model.Turn{State: model.TurnDone, Time: f.Clock}
	}
	f.links = append(f.links, link)
}

// addNotification takes in the end of a background task. Only a subagent's id begins with an a.
func (f *fileParser) addNotification(notification string) {
	id, turn := element(notification, "task-id"), model.Turn{Time: f.Clock}
	switch element(notification, "status") {
	case "completed":
		turn.State = model.TurnDone
	case "failed":
		turn.State, turn.Reason = model.TurnFailed, harness.QuoteError(element(notification, "summary"))
	case "killed", "stopped":
		turn.State = model.TurnInterrupted
	}
	if turn.State != "" && strings.HasPrefix(id, "a") {
		f.links = append(f.links, harness.Link{Child: ref(f.Root, id).Key, Turn: turn})
	}
}

// inlineThread returns the subagent of a line that an older release wrote into its
// parent's transcript. Such lines interleave, and each names the one before it.
func (f *fileParser) inlineThread() *thread {
	e := &f.entry
	parent, agentID := e.parentUUID.String(), e.agentID.String()
	i := slices.IndexFunc(f.Inline, func(t *thread) bool {
		return t.AgentID == agentID || agentID == "" && slices.Contains(t.Recent, parent)
	})
	opens := parent == "" && e.kind.Is("user") && joinTexts(e.parts) != nil
	if i < 0 && agentID == "" && !opens {
		i = len(f.Inline) - 1 // the line before is lost
	}

	var t *thread
	if i >= 0 {
		t = f.Inline[i]
		f.Inline = slices.Delete(f.Inline, i, i+1)
	} else {
		t = &thread{AgentID: cmp.Or(agentID, f.stepID())}
		f.matchSpawn(t)
	}
	f.Inline = append(f.Inline, t)
	if len(f.Inline) > maxInline {
		f.flushThread(f.Inline[0])
		f.Inline = f.Inline[1:]
	}
	t.Recent = append(t.Recent[max(len(t.Recent)-maxRecent+1, 0):], f.stepID())
	return t
}

// matchSpawn gives a new inline subagent the call that has its prompt, or else the first that is free.
func (f *fileParser) matchSpawn(t *thread) {
	prompt := crc32.ChecksumIEEE(joinTexts(f.entry.parts))
	free := func(p pendingTool) bool { return p.Spawn != nil && p.Spawn.Child == "" && p.Spawn.Prompt != 0 }
	i := slices.IndexFunc(f.Main.Pending, func(p pendingTool) bool { return free(p) && p.Spawn.Prompt == prompt })
	if i < 0 {
		i = slices.IndexFunc(f.Main.Pending, free)
	}
	if i >= 0 {
		p := f.Main.Pending[i]
		p.Spawn.Child = t.AgentID
		t.ParentStep, t.Agent = p.ID, p.Spawn.Agent
		t.setTitle(p.Spawn.Title, titleCustom)
	}
}
