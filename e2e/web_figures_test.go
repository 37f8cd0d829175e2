package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"covey/e2e/rig/rigtest"
	"covey/internal/model"
)

// TestWebFigures runs web/e2e/figures.ts on a history that has a call on either side of each period's start, in two time zones.
func TestWebFigures(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t)
	browser := m.Browser()
	m.InstallCovey()

	const day, sonnet = 24 * time.Hour, "claude-sonnet-4-5"
	now, zones := time.Now(), []string{"Asia/Kathmandu", "America/Los_Angeles"}
	edges := []time.Time{now.Add(-7 * day), now.Add(-30 * day), now.Add(-90 * day)}
	for _, name := range zones {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		today := model.StartOfDay(now.In(zone))
		edges = append(edges, today, today.AddDate(0, 0, -1), today.AddDate(0, 0, -6))
	}
	past := pastSessions{m: m}
	for _, edge := range edges {
		past.add("/gone/work/shop", "Before an edge", sonnet, edge.Add(-10*time.Minute))
		past.add("/gone/play/shop", "After an edge", sonnet, edge.Add(10*time.Minute))
	}
	for n := range 40 { // to fill more than a page
		past.add(m.Project, fmt.Sprint("Chore ", n), sonnet, now.Add(-time.Duration(100+n)*day))
	}
	past.add(m.Project, "Ask the local model", "llama", now.Add(-4*day))
	past.add(m.Project, "Explain why the nightly export of the orders is slow, and come back to it much later", sonnet, now.Add(-10*day), now.Add(-3*day))

	// A session that was left in mid-turn, after its subagent had completed.
	session, at := past.nextID(), now.Add(-2*day)
	folder := past.folder(m.Project)
	m.WriteFile(filepath.Join(folder, session+".jsonl"), pastPrompt(session, "", m.Project, "Give up halfway", at))
	m.WriteFile(filepath.Join(folder, session, "subagents", "agent-a1.jsonl"), past.turn(session, "a1", m.Project, "Scout ahead", sonnet, at))

	expect(t, m.Covey("usage"), 0)
	if _, err := browser.Run(m.Context(), "figures.ts", "ZONES="+strings.Join(zones, " "), "SCREENSHOTS="+os.Getenv("SCREENSHOTS")); err != nil {
		t.Fatal(err)
	}
}

// pastSessions writes transcripts of Claude Code, in which each call has a cost of its own.
type pastSessions struct {
	m               *rigtest.Machine
	sessions, calls int
}

func (p *pastSessions) nextID() string {
	p.sessions++
	return fmt.Sprintf("%08d-0000-4000-8000-000000000000", p.sessions)
}

func (p *pastSessions) folder(cwd string) string {
	return filepath.Join(p.m.ClaudeProjects(), strings.ReplaceAll(cwd, "/", "-"))
}

// add writes a session that has a turn at each of some times.
func (p *pastSessions) add(cwd, prompt, modelName string, times ...time.Time) {
	session := p.nextID()
	var transcript strings.Builder
	for _, at := range times {
		transcript.WriteString(p.turn(session, "", cwd, prompt, modelName, at))
	}
	p.m.WriteFile(filepath.Join(p.folder(cwd), session+".jsonl"), transcript.String())
}

// turn is a prompt, and a reply after 1.2 seconds.
func (p *pastSessions) turn(session, agent, cwd, prompt, modelName string, at time.Time) string {
	p.calls++
	reply := fmt.Sprintf(`"id":"msg_%d","model":%q,"usage":{"input_tokens":1,"output_tokens":%d},"stop_reason":"end_turn","content":[{"type":"text","text":"Done."}]`,
		p.calls, modelName, 2000*p.calls)
	return pastPrompt(session, agent, cwd, prompt, at) + pastEntry("assistant", session, agent, cwd, reply, at.Add(1200*time.Millisecond))
}

func pastPrompt(session, agent, cwd, prompt string, at time.Time) string {
	return pastEntry("user", session, agent, cwd, fmt.Sprintf(`"content":%q`, prompt), at)
}

func pastEntry(role, session, agent, cwd, message string, at time.Time) string {
	return fmt.Sprintf(`{"type":%q,"uuid":"%s%s-%d","sessionId":%[2]q,"agentId":%[3]q,"isSidechain":%[5]t,"cwd":%q,"timestamp":%q,"message":{"role":%[1]q,%[8]s}}`+"\n",
		role, session, agent, at.UnixMilli(), agent != "", cwd, at.Format(time.RFC3339Nano), message)
}
