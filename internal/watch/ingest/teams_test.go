package ingest_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"covey/internal/harness/historytest"
	"covey/internal/model"
)

// put replaces a file under .claude.
func (m *machine) put(path, data string, modified time.Time) {
	m.t.Helper()
	draft, path := filepath.Join(m.home, "draft"), filepath.Join(m.home, ".claude", path)
	m.check(os.MkdirAll(filepath.Dir(path), 0o700))
	m.check(os.WriteFile(draft, []byte(data), 0o600))
	m.check(os.Chtimes(draft, modified, modified))
	m.check(os.Rename(draft, path))
}

// wantTeams compares a line for each team, task and message, and returns the teams.
func (m *machine) wantTeams(want ...string) []model.Team {
	m.t.Helper()
	m.check(m.index.Sync(m.t.Context()))
	teams, err := m.store.Teams(m.t.Context(), true)
	m.check(err)
	var got []string
	for _, team := range teams {
		line := []string{string(team.Status)}
		for _, member := range team.Members {
			line = append(line, member.Name)
		}
		got = append(got, strings.Join(line, " "))
		for _, task := range team.Tasks {
			if task.Interrupted {
				task.Status = "interrupted"
			}
			got = append(got, fmt.Sprintf("#%s %s: %s by %s %v", task.ID, task.Subject, task.Status, task.Owner, task.BlockedBy))
		}
		for _, message := range team.Messages {
			mark := map[bool]string{true: " (astray)"}[message.Misaddressed] + map[bool]string{false: " (waits)"}[message.Delivered]
			got = append(got, fmt.Sprintf("%s > %s: %s%s", message.From, message.To, message.Content, mark))
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		m.t.Fatalf("-want +got:\n%s", diff)
	}
	return teams
}

// replay makes the changes to a team's files that a capture saw, up to the first that holds some text.
// With a delay, the files are as if they had been copied that much later.
func (m *machine) replay(capture, until string, delay time.Duration) {
	timeline, err := os.ReadFile("testdata/" + capture + "-files.jsonl")
	m.check(err)
	for line := range strings.Lines(string(timeline)) {
		var change struct {
			T       float64
			Path    string
			Content json.RawMessage
			Deleted bool
		}
		m.check(json.Unmarshal([]byte(line), &change))
		at := time.UnixMilli(int64(change.T * 1000))
		if change.Deleted {
			m.check(os.Remove(filepath.Join(m.home, ".claude", change.Path)))
		} else {
			m.put(change.Path, string(change.Content), at.Add(delay))
		}
		m.check(m.index.Sync(m.t.Context()))
		if strings.Contains(line, until) {
			return
		}
	}
}

func TestCapturedTeams(t *testing.T) {
	const never, midRun = "\x00", "API is ready"
	want := []string{
		"completed team-lead alice bob",
		"#1 Build API: completed by alice []",
		"#2 Write tests: completed by bob [1]",
		"team-lead > alice: You build the API. @@alice",
		"team-lead > bob: You write tests. @@bob",
		"alice > bob: API is ready. @@bobgo",
		"alice > team-lead: Task 1 is done.",
		"bob > team-lead: Task 2 is done.",
		"team-lead > alice: Please delegate. @@matesub",
	}
	totals := map[string]model.Tokens{
		"team-inprocess": {Input: 3623, Output: 1845, CacheRead: 36670, CacheWrite: 7289},
		"team-tmux":      {Input: 3923, Output: 1995, CacheRead: 39670, CacheWrite: 7889},
	}
	for capture, total := range totals {
		transcripts := historytest.Load(t, "../../harness/claude/testdata/"+capture, project)
		// write adds the transcripts a few lines at a time, in some order.
		write := func(m *machine, seed uint64) {
			random, left := rand.New(rand.NewPCG(seed, 0)), maps.Clone(transcripts)
			for len(left) > 0 {
				path := slices.Sorted(maps.Keys(left))[random.IntN(len(left))]
				n := min(len(left[path]), 1+random.IntN(8000))
				m.add(path, string(left[path][:n]))
				left[path] = left[path][n:]
				if len(left[path]) == 0 {
					delete(left, path)
				}
				m.check(m.index.Sync(m.t.Context()))
			}
		}
		for name, arrange := range map[string]func(*machine){
			"transcripts alone": func(m *machine) { write(m, 1) },
			"mid-run files":     func(m *machine) { write(m, 2); m.replay(capture, midRun, time.Hour) },
			"files first":       func(m *machine) { m.replay(capture, never, 0); write(m, 3) },
			"files last":        func(m *machine) { write(m, 4); m.replay(capture, never, 0) },
		} {
			t.Run(capture+"/"+name, func(t *testing.T) {
				t.Parallel()
				m := newMachine(t)
				arrange(m)
				team := m.wantTeams(want...)[0]
				if team.Usage.Tokens != total {
					t.Errorf("the team has used %+v, want %+v", team.Usage.Tokens, total)
				}
				for i, member := range team.Members {
					run, err := m.store.Run(t.Context(), member.RunID)
					m.check(err)
					role, parent := model.RoleTeamWorker, team.Lead
					if i == 0 {
						role, parent = model.RoleTeamLead, ""
					}
					if run.Role != role || run.ParentID != parent || run.Handle != member.Name || member.Usage.Calls == 0 {
						t.Errorf("%s has the run %+v", member.Name, run.Run)
					}
				}
			})
		}
	}
}

func TestATeamOfFilesAloneLosesNothing(t *testing.T) {
	m := newMachine(t)
	config := func(lead string, after time.Duration, members string) {
		at := noon.Add(after)
		members = strings.ReplaceAll(members, "}", fmt.Sprintf(`,"joinedAt":%d,"isActive":true}`, at.UnixMilli()))
		m.put("teams/docs/config.json", fmt.Sprintf(`{"name":"docs","createdAt":%d,"leadSessionId":%q,"members":[%s]}`, at.UnixMilli(), lead, members), at)
	}
	ping := func(minute int, read bool) string {
		return fmt.Sprintf(`{"from":"ann","text":"Ping","timestamp":"2026-03-01T12:%02d:00Z","read":%t}`, minute, read)
	}
	config("first", 0, `{"name":"team-lead"}`)
	m.put("tasks/docs/1.json", `{"id":"1","subject":"Index","status":"in_progress","owner":"ann"}`, noon)
	m.put("tasks/docs/2.json", `{"id":"2","subject":"ann","status":"in_progress","metadata":{"_internal":true}}`, noon)
	m.wantTeams()

	config("first", 0, `{"name":"team-lead"},{"name":"ann"}`)
	m.put("teams/docs/inboxes/team-lead.json", "["+ping(1, false)+"]", noon)
	m.put("teams/docs/inboxes/lead.json", "["+ping(3, false)+"]", noon)
	want := []string{"completed team-lead ann", "#1 Index: interrupted by ann []", "ann > team-lead: Ping (waits)", "ann > lead: Ping (astray) (waits)"}
	m.wantTeams(want...)

	m.put("teams/docs/inboxes/team-lead.json", "["+ping(1, true)+","+ping(2, false)+"]", noon)
	want = slices.Insert(want, 2, "ann > team-lead: Ping")
	m.wantTeams(want...)

	config("first", 0, `{"name":"team-lead"}`)
	m.put("tasks/docs/1.json", `{"id":"1","subj`, noon.Add(time.Minute))
	m.check(os.RemoveAll(filepath.Join(m.home, ".claude/teams/docs/inboxes")))
	m.wantTeams(want...)

	config("second", time.Hour, `{"name":"ben"}`)
	m.put("tasks/docs/1.json", `{"id":"1","subject":"Glossary","status":"pending"}`, noon.Add(61*time.Minute))
	m.wantTeams(append([]string{"completed team-lead ben", "#1 Glossary: pending by  []"}, want...)...)
}

func TestAnOlderTeamInTranscripts(t *testing.T) {
	m, second := newMachine(t), 0
	add := func(session, members string) {
		second += 10
		at := noon.Add(time.Duration(second) * time.Second).Format(time.RFC3339)
		m.add(project+session+".jsonl", fmt.Sprintf(`{"sessionId":%q,"timestamp":%q,%s}`+"\n", session, at, members))
	}
	call := func(session, tool, input, output, outcome string) {
		add(session, fmt.Sprintf(`"type":"assistant","message":{"content":[{"type":"tool_use","id":"t","name":%q,"input":%s}]}`, tool, input))
		add(session, fmt.Sprintf(`"type":"user","toolUseResult":%s,"message":{"content":[{"type":"tool_result","tool_use_id":"t","content":%q}]}`, outcome, output))
	}
	hear := func(contents ...string) {
		var said []byte
		for _, content := range contents {
			said = fmt.Appendf(said, "<teammate-message teammate_id=\"team-lead\">\n%s\n</teammate-message>\n", content)
		}
		add("ann", fmt.Sprintf(`"type":"user","teamName":"docs","agentName":"ann","message":{"content":%q}`, said))
	}
	call("solo", "TaskCreate", `{"subject":"Mine"}`, "Task #1 created", "{}")
	call("lead", "TaskCreate", `{"subject":"Before the team"}`, "Task #7 created", "{}")
	call("lead", "TeamCreate", `{"team_name":"docs","description":"Write it down"}`, "", `{"team_name":"docs","lead_agent_id":"team-lead@docs"}`)
	call("lead", "TaskCreate", `{"subject":"Index"}`, "Task #1 created", "{}")
	call("lead", "TaskCreate", `{"subject":"Dropped"}`, "Task #2 created", "{}")
	call("lead", "TaskUpdate", `{"taskId":"2","status":"deleted"}`, "", "{}")
	call("lead", "TaskUpdate", `{"taskId":"9","status":"completed"}`, "Task not found", `{"success":false}`)
	call("lead", "Task", `{"name":"ann"}`, "", `{"status":"teammate_spawned","name":"ann","team_name":"docs"}`)
	call("lead", "SendMessage", `{"type":"broadcast","content":"Hello"}`, "{}", "{}")
	for range 3 {
		call("lead", "SendMessage", `{"type":"message","recipient":"ann","content":"Again"}`, "{}", "{}")
	}
	call("lead", "SendMessage", `{"to":"anne","message":"Lost"}`, `{"success":false}`, "{}")
	call("lead", "SendMessage", `{"to":"a0123456789abcdef","message":"To a subagent"}`, "{}", "{}")
	hear("Hello", "Again", "Again", `{"type":"task_assignment"}`, `{"type":"invoice"}`)
	call("ann", "TaskUpdate", `{"taskId":"1","status":"in_progress"}`, "", "{}")
	m.add(project+"lead.jsonl", reply("lead", "m", second, 1))

	team := m.wantTeams("completed team-lead ann", "#1 Index: interrupted by ann []", "team-lead > : Hello",
		"team-lead > ann: Again", "team-lead > ann: Again", "team-lead > ann: Again (waits)",
		"team-lead > anne: Lost (astray) (waits)", `team-lead > ann: {"type":"invoice"}`)[0]
	if team.Name != "docs" || team.Goal != "Write it down" || m.runs()["solo"].Role != model.RoleSession {
		t.Errorf("the team is %+v, and the runs are %+v", team, m.runs())
	}
}
