package tools

// The names of the team tools.
const (
	TeamStart    = "team_start"
	TeamBoard    = "team_board"
	TeamAdd      = "team_add"
	TeamAssign   = "team_assign"
	TeamClaim    = "team_claim"
	TeamComplete = "team_complete"
	TeamRelease  = "team_release"
	TeamSend     = "team_send"
	TeamAwait    = "team_await"
)

// ForMember names the tools of a team's member.
func ForMember() []string { return names(teamMembers) }

// ForLead names the tools of the lead of a team that a person has started.
func ForLead() []string { return append(ForMember(), TeamAwait, TaskPeek, TaskCancel) }

func teamTools() []Tool {
	task, blockers := words("The task's id."), list("The ids of the tasks that must be completed first.")
	return []Tool{
		{
			Name: TeamStart, audience: teamStarters,
			Description: "Start a team that you lead, with a shared board and mailbox. Then put tasks on the board with team_add: " +
				"idle members take them up by themselves. The team completes when you finish your turn with the board done.",
			Input: object(properties{
				"goal":    words("What the team is for."),
				"members": list(`An agent for each member, as "coder", or with a name as "alice=coder". task_list names the agents.`),
				"name":    words("The team's name."),
			}, "goal", "members"),
		},
		{
			Name: TeamBoard, audience: teamMembers, ReadOnly: true,
			Description: "List your team's members and tasks.",
			Input:       object(nil),
		},
		{
			Name: TeamAdd, audience: teamMembers,
			Description: "Put a task on the board. Without an owner, the first idle member takes it up.",
			Input: object(properties{
				"subject": words("One line."), "description": words("All that its owner needs to know."),
				"owner": words("The member that is to do it."), "blocked_by": blockers,
			}, "subject"),
		},
		{
			Name: TeamAssign, audience: teamMembers,
			Description: "Give a task that nobody holds an owner, or more dependencies.",
			Input:       object(properties{"id": task, "owner": words("The member that is to do it."), "blocked_by": blockers}, "id"),
		},
		{
			Name: TeamClaim, audience: teamMembers,
			Description: "Take a task, so that nobody else can. Without an id, take the next one that is ready. A worktree gets the completed work.",
			Input:       object(properties{"id": task}),
		},
		{
			Name: TeamComplete, audience: teamMembers,
			Description: "Complete a task that you hold. Without an id, the first that you hold. In a worktree, this commits and shares your changes.",
			Input:       object(properties{"id": task, "result": words("What came of it, for the lead and for the tasks that depend on it.")}),
		},
		{
			Name: TeamRelease, audience: teamMembers,
			Description: "Put a task that you hold back on the board. The lead may release anyone's.",
			Input:       object(properties{"id": task}, "id"),
		},
		{
			Name: TeamSend, audience: teamMembers,
			Description: "Send a message to one member or, without to, to all. Do not wait for a reply: it will wake you.",
			Input:       object(properties{"to": words("A member's name."), "content": words("The message.")}, "content"),
		},
		{
			Name: TeamAwait, audience: teamStarters, ReadOnly: true,
			Description: "As the lead, wait for a message or for the board to be done. It returns within a minute; then call it again.",
			Input:       object(nil),
		},
	}
}
