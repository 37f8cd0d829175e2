package search

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"covey/internal/harness"
	"covey/internal/harness/claude"
	"covey/internal/model"
	"covey/internal/price"
	"covey/internal/store"
	"covey/internal/sys/statedir"
	"covey/internal/watch/ingest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var noon = time.Date(2020, 3, 1, 12, 0, 0, 0, time.UTC)

// padding puts what follows it beyond a step's preview.
var padding = strings.Repeat("and so on ", 20)

// machine is a HOME with Claude Code's transcripts, a store and an index.
type machine struct {
	t       *testing.T
	home    string
	dir     statedir.Dir
	store   *store.Store
	history *faultyHistory
	index   *Index
	isOff   atomic.Bool
	// now is the time of the last line.
	now   time.Time
	lines int
}

// faultyHistory counts the readings of transcripts, and lets a test come between.
type faultyHistory struct {
	*ingest.Index
	readings      atomic.Int64
	beforeReading atomic.Pointer[func(context.Context) error]
}

func (h *faultyHistory) Texts(ctx context.Context, runID string, want func(string) bool) (map[string]model.StepText, error) {
	h.readings.Add(1)
	if before := h.beforeReading.Load(); before != nil {
		if err := (*before)(ctx); err != nil {
			return nil, err
		}
	}
	return h.Index.Texts(ctx, runID, want)
}

func newMachine(t *testing.T) *machine {
	t.Parallel()
	m := &machine{t: t, home: t.TempDir(), dir: statedir.Dir(t.TempDir()), now: noon}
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
	ctx, log := m.t.Context(), slog.New(slog.DiscardHandler)
	m.store, err = store.Open(ctx, m.dir.Store(), price.New(nil))
	m.check(err)
	m.history = &faultyHistory{Index: ingest.Start(ctx, m.store, []harness.Harness{claude.New()}, log)}
	isEnabled := func() (bool, error) { return !m.isOff.Load(), nil }
	m.index, err = Start(ctx, Config{Dir: m.dir, Store: m.store, History: m.history, IsEnabled: isEnabled, Log: log})
	m.check(err)
	m.history.Follow(model.Env{"HOME=" + m.home})
}

func (m *machine) stop() { m.check(errors.Join(m.index.Close(), m.history.Close(), m.store.Close())) }

func (m *machine) transcript(session string) string {
	return filepath.Join(m.home, ".claude/projects/-app", session+".jsonl")
}

type object = map[string]any

// add appends a line to a session's transcript, and returns its id. The session's name is also its project's.
func (m *machine) add(session, role string, content any) string {
	m.t.Helper()
	m.lines++
	m.now = m.now.Add(time.Second)
	id := fmt.Sprint("line-", m.lines)
	line, err := json.Marshal(object{
		"type": role, "sessionId": session, "cwd": "/src/" + session, "uuid": id, "timestamp": m.now,
		"message": object{"id": "msg-" + id, "role": role, "model": "claude-haiku-4-5", "content": content, "stop_reason": "end_turn"},
	})
	m.check(errors.Join(err, os.MkdirAll(filepath.Dir(m.transcript(session)), 0o700)))
	file, err := os.OpenFile(m.transcript(session), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	m.check(err)
	_, err = file.Write(append(line, '\n'))
	m.check(errors.Join(err, file.Close()))
	return id
}

func (m *machine) prompt(session, text string) string { return m.add(session, "user", text) }

func (m *machine) reply(session, text string) string {
	return m.add(session, "assistant", []object{{"type": "text", "text": text}})
}

func (m *machine) call(session, tool string, input object) string {
	id := fmt.Sprint("call-", m.lines)
	m.add(session, "assistant", []object{{"type": "tool_use", "id": id, "name": tool, "input": input}})
	return id
}

func (m *machine) sync() model.SearchIndex {
	m.t.Helper()
	status, err := m.index.Sync(m.t.Context())
	if err != nil || !status.Complete {
		m.t.Fatalf("the index is %+v (%v)", status, err)
	}
	return status
}

// search searches all that has been written.
func (m *machine) search(query model.SearchQuery) model.SearchResult {
	m.t.Helper()
	m.sync()
	result, err := m.index.Search(m.t.Context(), query)
	m.check(err)
	return result
}

// expect checks which steps a query finds, in their order.
func (m *machine) expect(query string, steps ...string) {
	m.t.Helper()
	m.expectOf(model.SearchQuery{Text: query}, steps...)
}

func (m *machine) expectOf(query model.SearchQuery, steps ...string) {
	m.t.Helper()
	var got []string
	for _, hit := range m.search(query).Hits {
		got = append(got, hit.StepID)
	}
	if fmt.Sprint(got) != fmt.Sprint(steps) {
		m.t.Errorf("%+v finds %q, want %q", query, got, steps)
	}
}

// onDisk returns the bytes of all the index's files. Closing them drops SQLite's locks, which only another process would notice.
func (m *machine) onDisk() (all string) {
	paths, err := filepath.Glob(m.dir.SearchIndex() + "*")
	m.check(err)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		m.check(err)
		all += string(data)
	}
	return all
}

// marked writes a snippet with its matches in brackets.
func marked(parts []model.SnippetPart) (line string) {
	for _, part := range parts {
		if part.Match {
			part.Text = "[" + part.Text + "]"
		}
		line += part.Text
	}
	return line
}
