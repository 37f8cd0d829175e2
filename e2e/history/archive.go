package history

import (
	"errors"
	"fmt"
	"time"

	"covey/internal/model"
)

// Archive is a history of OpenCode or Codex, as it is being made up. It has the shape of
// the one that Generate writes, less the forks. The caller must Close it.
type Archive struct {
	// Truth counts no files and no bytes.
	Truth  Truth
	format format
	rand   *random
	newest *session
}

// format writes conversations as one harness does. The first error is kept for commit.
type format interface {
	begin(s *session)
	prompt(s *session, text string)
	call(s *session, c call)
	endTurn(s *session, reply string)
	// commit makes all that was written visible.
	commit() error
	close() error
}

type session struct {
	id, parent, cwd string
	now             time.Time
	// entries counts what the format has written of it.
	entries int
	// total is the sum of its calls.
	total model.Tokens
}

func (s *session) tick(r *random) time.Time {
	s.now = s.now.Add(time.Duration(r.between(200, 9000)) * time.Millisecond)
	return s.now
}

// call is one model call. Its texts are escaped for JSON, and any may be empty.
type call struct {
	thinking, text string
	// command is that of its tool call, and child the subagent that this ran in its place.
	command, child, output string
	tokens                 model.Tokens
}

func (c call) usesTool() bool { return c.command != "" || c.child != "" }

// Fill adds some sessions.
func (a *Archive) Fill(sessions int) error {
	for n := range sessions {
		a.Truth.Sessions++
		a.newest = &session{cwd: a.rand.project(), now: startOf(n, sessions)}
		a.converse(a.newest, a.rand.callsOf(n, sessions))
		if err := a.format.commit(); err != nil {
			return err
		}
	}
	return nil
}

// Append adds a prompt and its reply to the newest session.
func (a *Archive) Append(reply string) error {
	s := a.newest
	a.format.prompt(s, "please go on")
	a.format.call(s, call{text: reply, tokens: a.spend(s)})
	a.format.endTurn(s, reply)
	return a.format.commit()
}

// Close leaves the history on disk.
func (a *Archive) Close() error { return errors.Join(a.format.commit(), a.format.close()) }

func (a *Archive) converse(s *session, calls int) {
	r, isRoot, turnIsOver := a.rand, s.parent == "", true
	a.format.begin(s)
	for n := range calls {
		if turnIsOver {
			a.format.prompt(s, "please fix "+r.text(r.between(40, 600)))
		}
		turnIsOver = n == calls-1 || isRoot && r.chance(0.12)
		c := call{tokens: a.spend(s)}
		if r.chance(0.5) {
			c.thinking = r.text(r.between(80, 900))
		}
		if turnIsOver || r.chance(0.6) {
			c.text = r.text(r.between(40, 700))
		}
		switch {
		case turnIsOver:
		case isRoot && r.chance(0.045):
			a.Truth.Subagents++
			child := &session{parent: s.id, cwd: s.cwd, now: s.now}
			a.converse(child, r.between(3, 22))
			s.now, c.child, c.output = child.now, child.id, r.text(1500)
		default:
			c.command, c.output = fmt.Sprintf("cat f%d.go", r.IntN(99)), r.toolOutput()
		}
		a.format.call(s, c)
		if turnIsOver {
			a.format.endTurn(s, c.text)
		}
	}
}

// spend makes up a call's tokens and adds them to the truth.
func (a *Archive) spend(s *session) model.Tokens {
	t := model.Tokens{Input: int64(a.rand.between(100, 4000)), Output: int64(a.rand.between(40, 1500)), CacheRead: int64(a.rand.between(9000, 170_000))}
	a.Truth.add(t, s.parent != "")
	s.total = sum(s.total, t)
	return t
}
