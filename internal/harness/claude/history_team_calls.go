package claude

import (
	"cmp"
	"encoding/json"
	"strings"

	"covey/internal/harness"
	"covey/internal/model"
)

// A transcript seldom names its team, so all but memberships are reported as facts of the session alone.

const (
	teammateOpen  = `<teammate-message teammate_id="`
	teammateClose = "</teammate-message>"
	// relayPreamble comes before the messages that a lead receives.
	relayPreamble = "Another Claude session sent a message:"
)

// teamCall returns what a tool call will mean to a team, once it has returned.
func (f *fileParser) teamCall(tool string, arguments []byte) *harness.TeamFact {
	var fact harness.TeamFact
	switch tool {
	case "TaskCreate", "TaskUpdate":
		fact.Task = parseTaskCall(arguments)
	case "SendMessage":
		fact.Message = parseSend(arguments)
		if approvesShutdown(arguments) {
			fact.Departure = &harness.Departure{}
		}
	case "TeamCreate", "Teammate":
		fact.Member = &harness.Membership{Name: harness.LeadName, IsLead: true, CreatesTeam: true, Goal: parseArguments(arguments).Description}
	case "Agent", "Task":
		fact.Member = &harness.Membership{Name: harness.LeadName, IsLead: true}
	}
	if fact == (harness.TeamFact{}) || f.isInherited() {
		return nil
	}
	fact.Time = f.Clock
	return new(fact)
}

func parseTaskCall(arguments []byte) *harness.TaskChange {
	var in struct {
		ID          string           `json:"taskId"`
		Subject     string           `json:"subject"`
		Description string           `json:"description"`
		Owner       *string          `json:"owner"`
		Status      model.TaskStatus `json:"status"`
		BlockedBy   []string         `json:"addBlockedBy"`
		Blocks      []string         `json:"addBlocks"`
	}
	_ = decode(arguments, &in) // Claude Code refuses what it cannot read
	return new(harness.TaskChange(in))
}

// parseSend returns nil for a call that is no chat in a team.
func parseSend(arguments []byte) *harness.TeamMessage {
	var in struct {
		To      string          `json:"to"`
		Message json.RawMessage `json:"message"`
		// Older releases have only these.
		Type      string `json:"type"`
		Recipient string `json:"recipient"`
		Content   string `json:"content"`
	}
	_ = decode(arguments, &in) // likewise
	if len(in.Message) > 0 && json.Unmarshal(in.Message, &in.Content) != nil {
		return nil
	}
	to, isSubagent := memberName(cmp.Or(in.To, in.Recipient))
	switch {
	case in.Type == "broadcast", to == "*":
		to = ""
	case isSubagent, to == "", in.Type != "" && in.Type != "message":
		return nil
	}
	return chatMessage("", to, in.Content)
}

// memberName takes an address: name, name@team or a<name>-<hex> for a teammate, and a<hex> for a mere subagent.
func memberName(address string) (name string, isSubagent bool) {
	const hexLength = 16
	name, _, _ = strings.Cut(strings.TrimPrefix(address, "@"), "@")
	cut := len(name) - hexLength
	if cut < 1 || name[0] != 'a' || strings.Trim(name[cut:], "0123456789abcdef") != "" {
		return name, false
	}
	return strings.TrimSuffix(name[1:cut], "-"), cut == 1
}

// notice is a message that Claude Code writes for its own ends.
type notice struct {
	Type    string `json:"type"`
	Message string `json:"message"`
}

// parseNotice reports false for chat, which may be JSON too.
func parseNotice(content string) (n notice, ok bool) {
	if !strings.HasPrefix(content, "{") || json.NewDecoder(strings.NewReader(content)).Decode(&n) != nil {
		return n, false
	}
	for _, prefix := range []string{
		"idle_notification", "task_assignment", "task_completed", "teammate_terminated", "shutdown_", "permission_",
		"sandbox_permission_", "team_permission_", "plan_approval_", "mode_set_",
	} {
		if strings.HasPrefix(n.Type, prefix) {
			return n, true
		}
	}
	return n, false
}

// chatMessage returns nil for a notice.
func chatMessage(from, to, content string) *harness.TeamMessage {
	content = strings.TrimSpace(content)
	if _, isNotice := parseNotice(content); isNotice || content == "" {
		return nil
	}
	return &harness.TeamMessage{From: from, To: to, Content: content}
}

// receivedFact returns what a message in an inbox or a transcript says, if anything.
func receivedFact(from, to, content string) (fact harness.TeamFact, ok bool) {
	switch n, _ := parseNotice(strings.TrimSpace(content)); n.Type {
	case "shutdown_approved":
		fact.Departure = &harness.Departure{Name: from}
	case "teammate_terminated":
		if name, _, found := strings.Cut(n.Message, " has shut down"); found {
			fact.Departure = &harness.Departure{Name: name}
		}
	default:
		fact.Message = chatMessage(from, to, content)
	}
	return fact, from != "" && fact != harness.TeamFact{}
}

// addTeamResult takes in the end of a call that teamCall has seen.
func (f *fileParser) addTeamResult(t *thread, call *harness.TeamFact, p part) {
	if call == nil {
		return
	}
	fact := *call
	fact.Session = ref(f.Root, t.AgentID)
	switch {
	case fact.Message != nil:
		result := struct {
			Success bool   `json:"success"`
			ID      string `json:"msg_id"`
		}{Success: !p.failed}
		_ = decode([]byte(p.output().String()), &result) // an error is plain text
		fact.Message.ID, fact.Message.Refused = result.ID, !result.Success
	case p.failed, f.entry.outcome.refused:
		return
	case fact.Member != nil:
		f.addSpawnedMembers(fact)
		return
	case fact.Task != nil && fact.Task.ID == "":
		_, rest, numbered := strings.Cut(p.output().String(), "Task #")
		if !numbered {
			return
		}
		fact.Task.ID, _, _ = strings.Cut(rest, " ")
	default:
		fact.Time = f.Clock // it has taken effect by now
	}
	f.teamFacts = append(f.teamFacts, fact)
}

// addSpawnedMembers reports a lead, and the teammate that it has spawned, if the call made a team or a teammate.
func (f *fileParser) addSpawnedMembers(lead harness.TeamFact) {
	o := f.entry.outcome
	isSpawn := o.status.Is("teammate_spawned")
	_, teamOfID, _ := strings.Cut(o.teammateID.String(), "@")
	isNewTeam := lead.Member.CreatesTeam && len(o.leadID) > 0
	lead.Team = cmp.Or(o.team.String(), teamOfID)
	if lead.Team == "" || !isSpawn && !isNewTeam {
		return
	}
	f.teamFacts = append(f.teamFacts, lead)
	if isSpawn && len(o.name) > 0 {
		member := harness.TeamFact{Team: lead.Team, Time: lead.Time, Member: &harness.Membership{Name: o.name.String()}}
		if id := o.agentID.String(); id != "" && !strings.Contains(id, "@") {
			member.Session, member.Member.InProcess = ref(f.Root, id), true
		}
		f.teamFacts = append(f.teamFacts, member)
	}
}

// addReceivedMessages takes in the messages from teammates, if that is what a user line holds.
func (f *fileParser) addReceivedMessages(t *thread, said string) {
	rest := strings.TrimSpace(strings.TrimPrefix(withoutContext(said), relayPreamble))
	if !strings.HasPrefix(rest, teammateOpen) || f.isInherited() {
		return
	}
	for index := 0; ; index++ {
		_, block, found := strings.Cut(rest, teammateOpen)
		if !found {
			return
		}
		block, rest, _ = strings.Cut(block, teammateClose)
		from, _, _ := strings.Cut(block, `"`)
		_, content, _ := strings.Cut(block, "\">\n")
		if fact, ok := receivedFact(from, "", content); ok {
			fact.Session, fact.Origin, fact.Time = ref(f.Root, t.AgentID), harness.FromReceipt, f.Clock
			if fact.Message != nil {
				fact.Message.Index, fact.Message.Delivered = index, true
			}
			f.teamFacts = append(f.teamFacts, fact)
		}
	}
}

// addOwnMembership reports the membership of a teammate with a session of its own, whose lines name it.
func (f *fileParser) addOwnMembership() {
	e := &f.entry
	namesNewTeam := len(e.teammate) > 0 && len(e.team) > 0 && !e.team.Is(f.Team)
	isSubagent := e.sidechain || f.path.agentID != ""
	if !namesNewTeam || isSubagent || f.isInherited() {
		return
	}
	f.Team = e.team.String()
	member := &harness.Membership{Name: e.teammate.String(), IsLead: e.teammate.Is(harness.LeadName)}
	f.teamFacts = append(f.teamFacts, harness.TeamFact{Team: f.Team, Session: ref(f.Root, ""), Time: f.Clock, Member: member})
}

// addMetaMembership reports what the meta file of a teammate in its lead's process says.
func (f *fileParser) addMetaMembership() {
	m, own := f.Meta, ref(f.Root, f.Main.AgentID)
	if m.Team == "" || m.Member == "" {
		return
	}
	if f.Team != m.Team {
		f.Team = m.Team
		f.teamFacts = append(f.teamFacts,
			harness.TeamFact{Team: m.Team, Session: ref(f.Root, ""), Time: f.Main.CreatedAt, Member: &harness.Membership{Name: harness.LeadName, IsLead: true}},
			harness.TeamFact{Team: m.Team, Session: own, Time: f.Main.CreatedAt, Member: &harness.Membership{Name: m.Member, InProcess: true}})
	}
	if m.Stopped {
		f.teamFacts = append(f.teamFacts, harness.TeamFact{Session: own, Time: f.Main.UpdatedAt, Departure: &harness.Departure{}})
	}
}
