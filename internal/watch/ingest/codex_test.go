package ingest_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"covey/internal/harness"
	"covey/internal/harness/historytest"
	"covey/internal/model"
	"covey/internal/store"
)

// expectOutlines checks each run's title, project, status and tokens.
func (m *machine) expectOutlines(want ...string) {
	m.t.Helper()
	var got []string
	for _, run := range m.runs() {
		got = append(got, fmt.Sprintf("%s|%s|%s|%d", run.Title, run.Project, run.Status, run.Usage.Total()))
	}
	slices.Sort(got)
	if diff := cmp.Diff(want, got); diff != "" {
		m.t.Errorf("runs (-want +got):\n%s", diff)
	}
}

// readAgain has a file read once more from its start, by giving it an empty first line.
func (m *machine) readAgain(path string) {
	path = filepath.Join(m.home, path)
	content, err := os.ReadFile(path)
	m.check(err)
	m.check(os.WriteFile(path, append([]byte("\n"), content...), 0o600))
	m.runs()
}

func TestCodexHistoriesInAnyOrder(t *testing.T) {
	for name, c := range map[string]struct {
		want []string
		// misread is what an older reader made of the later file.
		misread harness.Session
	}{
		"idle-guardian": {
			[]string{"Clean the build folder|/home/dev/app|completed|1040", "|/home/dev/app|completed|0"},
			harness.Session{Ref: harness.Ref{Key: "01a1ee56-61e8-7ffd-a3da-d55c973d1c4c"}, Turn: model.Turn{State: model.TurnWorking}},
		},
		"revert": {
			[]string{"Add paging to the orders API|/home/dev/app|completed|4640"},
			harness.Session{Ref: harness.Ref{Key: "01a1ee56-5e00-7cdf-abf2-66fe25e1e95f"}, Title: "no, use a cursor"},
		},
		"removed-worktree": {
			[]string{"In a worktree|/home/dev/app|completed|2020", "In the checkout|/home/dev/app|completed|1010"},
			harness.Session{Ref: harness.Ref{Key: "01a1ee57-e0b8-72e9-86bb-9429a126a0a0"}, Cwd: "/home/dev/.codex/worktrees/3f9a/app"},
		},
	} {
		files := historytest.Load(t, "testdata/codex/"+name, ".codex/sessions/2026/11/18")
		paths := slices.Sorted(maps.Keys(files))
		for _, order := range [][]string{paths, {paths[1], paths[0]}} {
			t.Run(name, func(t *testing.T) {
				m := newMachine(t)
				written := order
				if name == "revert" {
					written = paths // Codex writes no segment before the file that it continues
				}
				for _, path := range written {
					m.add(path, string(files[path]))
					m.runs()
				}
				m.expectOutlines(c.want...)

				upgraded, misread := newMachine(t), c.misread
				misread.ID, misread.UpdatedAt = misread.Key, m.runs()[misread.Key].UpdatedAt
				m.check(upgraded.store.Write(t.Context(), func(tx *store.Tx) {
					tx.PutSession("codex", "", store.Folder{Project: misread.Cwd}, &misread)
				}))
				for _, path := range paths {
					upgraded.add(path, string(files[path]))
				}
				upgraded.expectOutlines(c.want...)
				for _, path := range order {
					upgraded.readAgain(path)
					upgraded.expectOutlines(c.want...)
				}
			})
		}
	}
}

func TestFastTurnsCostDouble(t *testing.T) {
	const path = ".codex/sessions/fast.jsonl"
	content, err := os.ReadFile("testdata/codex/fast.jsonl")
	m := newMachine(t)
	m.check(err)
	// An older reader saw no tier.
	m.add(path, strings.Replace(string(content), "priority", "default", 1))
	expectCost := func(dollars float64) {
		t.Helper()
		if used := m.runs()["01a1ee56-5e00-7ef5-ab5a-ea9d995ff84e"].Usage; used.CostUSD != model.Dollars(dollars) || used.Total() != 160_000 {
			t.Errorf("the usage is %+v, want 160,000 tokens for $%v", used, dollars)
		}
	}
	expectCost(0.33)
	m.check(os.WriteFile(filepath.Join(m.home, path), content, 0o600))
	m.readAgain(path)
	expectCost(0.66)
}

func TestRevertedThreadKeepsAllItsPrompts(t *testing.T) {
	m := newMachine(t)
	files := historytest.Load(t, "testdata/codex/revert", ".codex/archived_sessions")
	for _, path := range slices.Sorted(maps.Keys(files)) {
		m.add(path, string(files[path]))
	}
	m.expectOutlines("Add paging to the orders API|/home/dev/app|completed|4640")
	traced, err := m.store.Traced(t.Context(), store.WatchedID("codex", "01a1ee56-5e00-7cdf-abf2-66fe25e1e95f"))
	m.check(err)
	if prompts := slices.DeleteFunc(traced.Steps, func(s model.Step) bool { return s.Kind != model.StepPrompt }); len(prompts) != 3 {
		t.Errorf("the prompts are %+v, want three", prompts)
	}
}

func TestRemovedWorktreesKeepOrFindTheirProject(t *testing.T) {
	m := newMachine(t)
	checkout, worktree := filepath.Join(m.home, "src", "my-app"), filepath.Join(m.home, "wt")
	m.add("src/my-app/.git/HEAD", "ref: refs/heads/main\n")
	m.add("src/my-app/.git/worktrees/wt/commondir", "../..\n")
	m.add("wt/.git", "gitdir: "+checkout+"/.git/worktrees/wt\n")
	addClaude := func(session, dir string) {
		m.add(project+session+".jsonl", strings.Replace(reply(session, "m-"+session, 0, 1), `"/app"`, fmt.Sprintf("%q", dir), 1))
	}
	addCodex := func(thread, dir, remote string) {
		m.add(".codex/sessions/"+thread+".jsonl", fmt.Sprintf(
			`{"timestamp":%q,"type":"session_meta","payload":{"id":%q,"cwd":%q,"git":{"repository_url":%q}}}`+"\n", noon.Format(time.RFC3339), thread, dir, remote))
	}
	addClaude("seen", worktree)
	addCodex("unseen", "/gone/app", "https://dev:secret@example.com/acme/app.git")
	addCodex("other", "/gone/lib", "https://example.com/acme/lib.git")
	m.runs()

	m.check(os.RemoveAll(worktree))
	m.readAgain(project + "seen.jsonl")
	m.add("src/my-app/.git/config", "[remote \"origin\"]\n\turl = git@example.com:acme/app.git\n")
	addClaude("main", checkout)

	runs := m.runs()
	for session, want := range map[string]string{"seen": checkout, "unseen": checkout, "other": "/gone/lib"} {
		if got := runs[session].Project; got != want {
			t.Errorf("the project of %s is %q, want %q", session, got, want)
		}
	}
	stored, err := filepath.Glob(filepath.Join(m.home, "covey.db*"))
	m.check(err)
	for _, path := range stored {
		if data, err := os.ReadFile(path); err != nil || strings.Contains(string(data), "secret") {
			t.Errorf("%s holds the remote's password, or cannot be read: %v", path, err)
		}
	}
}
