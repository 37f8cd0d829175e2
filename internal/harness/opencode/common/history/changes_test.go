package history

import (
	"errors"
	"os"
	"testing"

	"covey/internal/harness"
	"covey/internal/harness/historytest"
)

func TestChangesOutOfTheOrdinary(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*fixture)
		input  int64
	}{
		"an import with old times": {func(f *fixture) {
			f.now = 5
			f.exec(`INSERT INTO session VALUES ('old', NULL, '/src', 'Old', '', 5, 5)`)
			f.call("old", "old1", 100)
		}, 100},
		"an old call is corrected": {func(f *fixture) { f.call("ses_00001", "msg_ses_00001_00001", 150) }, 50},
		"row numbers are reused": {func(f *fixture) {
			f.deleteSession("ses_00005")
			f.call("ses_00001", "late", 100)
		}, 100},
		"rows are renumbered": {func(f *fixture) {
			f.deleteSession("ses_00001")
			f.exec(`UPDATE message SET rowid = rowid - 3`)
			f.call("ses_00002", "late", 100)
		}, 100},
		"the file is replaced": {func(f *fixture) {
			must(f.t, f.db.Close())
			must(f.t, os.Remove(f.path))
			f.create()
			f.call("new", "new1", 100)
		}, 100},
	} {
		f := newFixture(t, 5, 3)
		before := f.Read().Usage().Input
		c.change(f)
		equal(t, name, f.Read().Usage().Input-before, c.input)
	}
}

func TestLargeDatabase(t *testing.T) {
	f := newFixture(t, 60, 50)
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
	equal(t, "in pieces", historytest.Summarize(map[string][]harness.Chunk{databasePath: chunks}), f.Read())

	for _, write := range []func(){
		func() { f.call("ses_00007", "late", 100) },
		func() { f.call("ses_00007", "late", 200) },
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
