package v1

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// writesOf returns what OpenCode writes for a session of two turns, in order.
func (f *fixture) writesOf(s string) []func() {
	writes := []func(){func() { f.session(s, "", "New session - 2026-01-05T10:00:00.000Z") }}
	for turn := range 2 {
		prompt, call, reply := fmt.Sprint(s, turn, "a"), fmt.Sprint(s, turn, "b"), fmt.Sprint(s, turn, "c")
		tool := func(status, rest string) func() {
			return func() { f.part(s, call, call+"_tool", toolPart("bash", status, `"input":{"command":"ls"}`+rest)) }
		}
		writes = append(writes,
			func() { f.message(s, prompt, `{"role":"user","agent":"build"}`) },
			func() { f.part(s, prompt, prompt+"_text", textPart("Do "+prompt)) },
			func() { f.message(s, call, openCall) },
			tool("pending", ""), tool("running", ""), tool("completed", `,"output":"a.go"`),
			func() { f.message(s, call, f.finished("tool-calls", 10)) },
			func() { f.message(s, reply, openCall) },
			func() { f.part(s, reply, reply+"_text", textPart("")) },
			func() { f.part(s, reply, reply+"_text", textPart("Did "+prompt)) },
			func() { f.message(s, reply, f.finished("stop", 20)) },
		)
	}
	return append(writes, func() { f.exec(`UPDATE session SET title = 'Renamed' WHERE id = ?`, s) })
}

func TestAnySplitOfTheWritesAddsUp(t *testing.T) {
	for seed := range uint64(8) {
		f, random := newFixture(t), rand.New(rand.NewPCG(seed, 0))
		var sessions [6][]func()
		for i := range sessions {
			sessions[i] = f.writesOf(fmt.Sprint("ses", i))
		}
		for left := len(sessions) * len(sessions[0]); left > 0; {
			if writes := &sessions[random.IntN(len(sessions))]; len(*writes) > 0 {
				(*writes)[0]()
				*writes, left = (*writes)[1:], left-1
				if random.Uint64N(2+3*seed) == 0 {
					equal(t, fmt.Sprintf("seed %d, %d writes from the end", seed, left), f.Read(), f.readAfresh())
				}
			}
		}
		equal(t, fmt.Sprint("seed ", seed), f.Read(), f.readAfresh())
		equal(t, "input", f.Read().Usage().Input, 6*2*30)
	}
}

func BenchmarkDatabase(b *testing.B) {
	f := newFixture(b)
	f.fill(1000, 50)
	chunks := f.chunks(nil)
	position := chunks[len(chunks)-1].Position
	measure := func(name string, position []byte) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				f.chunks(position)
			}
		})
	}
	measure("all", nil)
	measure("nothing new", position)
	f.reply("ses_00500", "late", "More.")
	measure("one message", position)
}
