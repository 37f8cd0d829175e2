// Package history generates the histories of harnesses, with true totals that are
// known, for benchmarks and tests. A thousand sessions come to about 440 MB.
package history

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"covey/internal/model"
)

// Truth is what a generated history holds. A call that a fork repeats counts once.
type Truth struct {
	Tokens model.Tokens
	// SubagentTokens is the part of Tokens that subagents used.
	SubagentTokens model.Tokens
	Calls          int
	// Sessions counts the top-level conversations, Forks among them.
	Sessions, Forks, Subagents int
	// Files and Bytes count transcripts, without the subagents' meta files.
	Files int
	Bytes int64
}

func (t *Truth) add(call model.Tokens, isSubagents bool) {
	t.Calls++
	t.Tokens = sum(t.Tokens, call)
	if isSubagents {
		t.SubagentTokens = sum(t.SubagentTokens, call)
	}
}

const timestampFormat = "2006-01-02T15:04:05.000Z"

const (
	span             = 90 * 24 * time.Hour
	projects         = 25
	forkShare        = 0.05
	maxForkedLines   = 900
	maxSessionCalls  = 700
	longSessionCalls = 2500 // of the one session that stands out
)

var (
	start  = time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC)
	models = []string{"claude-sonnet-4-5-20250929", "claude-opus-4-5-20251101", "claude-haiku-4-5-20251001"}
)

// startOf returns when the nth of some sessions starts.
func startOf(n, sessions int) time.Time {
	return start.Add(span / time.Duration(sessions) * time.Duration(n))
}

// callsOf returns the number of calls in the nth of some sessions.
func (r *random) callsOf(n, sessions int) int {
	calls := min(max(int(r.logNormal(3.05, 1.05)), 1), maxSessionCalls)
	if n == sessions/2 {
		return min(longSessionCalls, 3*sessions)
	}
	return calls
}

// project returns a session's folder. A few projects have most of the sessions.
func (r *random) project() string {
	return fmt.Sprintf("/home/dev/src/proj%02d", int(math.Mod(math.Pow(1-r.Float64(), -1/0.7), projects)))
}

// Generate writes a history into Claude Code's projects folder. The same
// sessions and seed give the same bytes.
func Generate(projectsDir string, sessions int, seed uint64) (Truth, error) {
	g := &generator{rand: newRandom(seed), dir: projectsDir}
	var previous *transcript
	for n := range sessions {
		t := g.newSession(startOf(n, sessions), previous)
		if err := t.converse(g.rand.callsOf(n, sessions)); err != nil {
			return Truth{}, err
		}
		if err := t.save(); err != nil {
			return Truth{}, err
		}
		previous = t
	}
	return g.truth, nil
}

// GenerateTiny is Generate for sessions of one short prompt and its reply, as a script that calls Claude Code leaves them.
func GenerateTiny(projectsDir string, sessions int, seed uint64) (Truth, error) {
	g := &generator{rand: newRandom(seed), dir: projectsDir}
	for n := range sessions {
		t := g.newSession(startOf(n, sessions), nil)
		t.greet()
		if err := t.save(); err != nil {
			return Truth{}, err
		}
	}
	return g.truth, nil
}

type generator struct {
	rand  *random
	dir   string
	truth Truth
}

// newSession starts a conversation, now and then as a fork of the previous one.
func (g *generator) newSession(at time.Time, previous *transcript) *transcript {
	g.truth.Sessions++
	cwd := g.rand.project()
	t := &transcript{
		gen:     g,
		rand:    g.rand,
		session: g.rand.uuid(),
		cwd:     cwd,
		model:   models[g.rand.IntN(2)],
		now:     at.Add(time.Duration(g.rand.IntN(3600)) * time.Second),
	}
	if previous != nil && previous.lines < maxForkedLines && g.rand.chance(forkShare) {
		g.truth.Forks++
		t.inherit(previous)
	}
	return t
}

func (t *transcript) path() string {
	session := filepath.Join(t.gen.dir, strings.ReplaceAll(t.cwd, "/", "-"), t.session)
	if t.agent == "" {
		return session + ".jsonl"
	}
	return filepath.Join(session, "subagents", "agent-"+t.agent+".jsonl")
}

func (t *transcript) save() error {
	t.gen.truth.Files++
	t.gen.truth.Bytes += int64(t.out.Len())
	if t.agent != "" {
		meta := strings.TrimSuffix(t.path(), ".jsonl") + ".meta.json"
		if err := writeFile(meta, []byte(`{"agentType":"Explore","description":"explore"}`), t.now); err != nil {
			return err
		}
	}
	return writeFile(t.path(), t.out.Bytes(), t.now)
}

func writeFile(path string, data []byte, modified time.Time) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(path, data, 0o600); err != nil {
		return err
	}
	return os.Chtimes(path, modified, modified)
}
