package ingest_test

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"go.uber.org/goleak"

	"covey/internal/harness"
	"covey/internal/harness/claude"
	"covey/internal/harness/codex"
	"covey/internal/harness/opencode"
	"covey/internal/model"
	"covey/internal/price"
	"covey/internal/store"
	"covey/internal/watch/ingest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// machine is a HOME with an index over it.
type machine struct {
	t     testing.TB
	home  string
	store *store.Store
	index *ingest.Index
}

func newMachine(t *testing.T) *machine {
	m := &machine{t: t, home: t.TempDir()}
	m.start()
	t.Cleanup(m.stop)
	return m
}

func (m *machine) check(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

func (m *machine) start() {
	var err error
	m.store, err = store.Open(m.t.Context(), filepath.Join(m.home, "covey.db"), price.New(nil))
	m.check(err)
	harnesses := []harness.Harness{claude.New(), opencode.New(m.t.TempDir()), codex.New()}
	m.index = ingest.Start(m.t.Context(), m.store, harnesses, slog.New(slog.DiscardHandler))
	m.index.Follow(model.Env{"HOME=" + m.home})
}

func (m *machine) stop() { m.check(errors.Join(m.index.Close(), m.store.Close())) }

// add appends to a file under HOME.
func (m *machine) add(path, data string) {
	m.t.Helper()
	path = filepath.Join(m.home, path)
	m.check(os.MkdirAll(filepath.Dir(path), 0o700))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	m.check(err)
	_, err = file.WriteString(data)
	m.check(errors.Join(err, file.Close()))
}

// runs returns all runs, by session id, once all on disk is read.
func (m *machine) runs() map[string]model.Run {
	m.t.Helper()
	m.check(m.index.Sync(m.t.Context()))
	runs, err := m.store.Runs(m.t.Context(), model.RunQuery{All: true})
	m.check(err)
	bySession := map[string]model.Run{}
	for _, run := range runs {
		bySession[run.SessionID] = run
	}
	return bySession
}

const project = ".claude/projects/-app/"

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// reply is a transcript line: a model call that ends a turn, some seconds after noon.
func reply(session, id string, second int, output int64) string {
	return fmt.Sprintf(`{"type":"assistant","sessionId":%q,"cwd":"/app","uuid":"u-%s","timestamp":%q,"message":{"id":"msg_01ABCDEFGHIJK%[2]s","model":"claude-haiku-4-5",`+
		`"content":[{"type":"text","text":"Reply %[2]s"}],"stop_reason":"end_turn","usage":{"output_tokens":%[4]d}}}`+"\n",
		session, id, noon.Add(time.Duration(second)*time.Second).Format(time.RFC3339), output)
}
