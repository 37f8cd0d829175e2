package scripted

import (
	"slices"
	"strings"
)

// Replies that no script gives.
const (
	// Unscripted is the reply to a conversation that holds no script's phrase.
	Unscripted = "No script matches this conversation."
	// Finished is the reply once a script has run out of turns.
	Finished = "Done."
	// Title is the reply to a side call.
	Title = "Scripted session"
)

type script struct {
	phrase string
	turns  []Turn
	loops  bool
}

// scripts are ordered longest phrase first.
type scripts []script

func (all scripts) with(s script) scripts {
	all = slices.DeleteFunc(all, func(old script) bool { return old.phrase == s.phrase })
	all = append(all, s)
	slices.SortStableFunc(all, func(a, b script) int { return len(b.phrase) - len(a.phrase) })
	return all
}

// find returns the script that a conversation follows, and how many of its turns are over.
func (all scripts) find(conversation []Message) (_ script, turn int) {
	for _, m := range slices.Backward(conversation) {
		switch m.Role {
		case Assistant:
			turn++
		case User:
			for _, s := range all {
				if strings.Contains(m.Text, s.phrase) {
					return s, turn
				}
			}
		}
	}
	return script{turns: []Turn{Say(Unscripted)}}, 0
}

func (s script) turn(n int) Turn {
	if n < len(s.turns) || s.loops {
		return s.turns[n%len(s.turns)]
	}
	return Say(Finished)
}
