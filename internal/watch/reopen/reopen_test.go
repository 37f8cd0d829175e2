package reopen_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"covey/internal/harness"
	"covey/internal/harness/claude"
	"covey/internal/model"
	"covey/internal/price"
	"covey/internal/store"
	"covey/internal/watch/reopen"
)

func TestTheCommandLeadsToTheSessionOrTheErrorToAFix(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	const id = "11111111-2222-4333-8444-555555555555"
	home := t.TempDir()
	folder, transcript := filepath.Join(home, "it's; $(here)"), filepath.Join(home, "work/projects/p", id+".jsonl")
	prompt := `{"type":"user","uuid":"u","sessionId":"` + id + `","timestamp":"2026-03-01T12:00:00Z","message":{"role":"user","content":"hello"}}` + "\n"
	check(errors.Join(os.Mkdir(folder, 0o700), os.MkdirAll(filepath.Dir(transcript), 0o700)))
	check(errors.Join(os.WriteFile(transcript, []byte(prompt), 0o600), os.WriteFile(filepath.Join(home, "claude"), nil, 0o700)))

	s, err := store.Open(t.Context(), filepath.Join(home, "covey.db"), price.New(nil))
	check(err)
	defer s.Close()
	caller := model.Env{"HOME=" + home, "PATH=" + home}
	check(s.Write(t.Context(), func(tx *store.Tx) {
		tx.AddClientEnv(caller.With("CLAUDE_CONFIG_DIR", filepath.Join(home, "work")))
		tx.PutSession(claude.Name, transcript, store.Folder{}, &harness.Session{Ref: harness.Ref{Key: id, ID: id}, Cwd: folder})
	}))
	run, err := s.Run(t.Context(), store.WatchedID(claude.Name, id))
	check(err)
	expect := func(env model.Env, want string) {
		t.Helper()
		r, err := reopen.Opener{Store: s, Harnesses: []harness.Harness{claude.New()}}.Open(t.Context(), run.Run, model.ReopenRequest{Env: env})
		got := r.Command
		if err != nil {
			got = model.AsError(err).Sentences()
		}
		if got = strings.ReplaceAll(got, home, "~"); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}

	expect(caller, `cd '~/it'\''s; $(here)' && env 'CLAUDE_CONFIG_DIR=~/work' claude --resume `+id)
	expect(caller.With("CLAUDE_CONFIG_DIR", filepath.Join(home, "work")), "&& claude --resume "+id)
	expect(caller.Without("PATH"), "npm install")
	check(os.Remove(folder))
	expect(caller, `mkdir -p '~/it'\''s; $(here)'`)
	check(os.Remove(transcript))
	expect(caller, "claude no longer has the transcript")
}
