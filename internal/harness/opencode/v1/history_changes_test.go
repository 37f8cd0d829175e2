package v1

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"covey/internal/harness"
	"covey/internal/harness/historytest"
	"covey/internal/harness/opencode/common"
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

func TestChangesOutOfTheOrdinary(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*fixture)
		input  int64
	}{
		"an import with old times": {func(f *fixture) {
			f.now = 5
			f.session("old", "", "Old")
			f.reply("old", "old1", "Imported.")
		}, 100},
		"an old call is corrected": {func(f *fixture) { f.message("ses_00001", "msg_ses_00001_00001", f.finished("stop", 150)) }, 50},
		"row numbers are reused": {func(f *fixture) {
			f.deleteSession("ses_00005")
			f.reply("ses_00001", "late", "Again.")
		}, 100},
		"rows are renumbered": {func(f *fixture) {
			f.deleteSession("ses_00001")
			f.exec(`UPDATE message SET rowid = rowid - 4`)
			f.reply("ses_00002", "late", "Again.")
		}, 100},
		"the file is replaced": {func(f *fixture) {
			must(f.t, f.db.Close())
			must(f.t, os.Remove(f.path))
			f.create()
			f.reply("new", "new1", "Anew.")
		}, 100},
	} {
		f := newFixture(t)
		f.fill(5, 3)
		before := f.Read().Usage().Input
		c.change(f)
		equal(t, name, f.Read().Usage().Input-before, c.input)
	}
}

func TestLargeDatabase(t *testing.T) {
	f := newFixture(t)
	f.fill(60, 20)
	// Each read is cut off after its first chunk.
	var chunks []harness.Chunk
	var position []byte
	for cut := errors.New("cut off"); ; {
		err := historian.Read(t.Context(), f.path, position, func(c harness.Chunk) error {
			chunks, position = append(chunks, c), c.Position
			return cut
		})
		if !errors.Is(err, cut) {
			must(t, err)
			break
		}
	}
	if len(chunks) < 3 || len(position) > 2000 || chunks[0].Sessions[0].Key != "ses_00060" {
		t.Errorf("%d chunks start with %s, and end at %s", len(chunks), chunks[0].Sessions[0].Key, position)
	}
	equal(t, "in pieces", historytest.Summarize(map[string][]harness.Chunk{dataPath + common.DefaultDatabase: chunks}), f.readAfresh())

	for _, write := range []func(){
		func() { f.reply("ses_00007", "late", "More.") },
		func() { f.message("ses_00007", "late", f.finished("stop", 200)) },
	} {
		write()
		chunks := f.chunks(position)
		if len(chunks) != 1 || len(chunks[0].Sessions) != 1 || len(chunks[0].Sessions[0].Calls) != 1 {
			t.Fatalf("one message came as %+v", chunks)
		}
		position = chunks[0].Position
		equal(t, "chunks when nothing is new", len(f.chunks(position)), 0)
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
