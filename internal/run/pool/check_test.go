package pool_test

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/plan"
	"covey/internal/run/pool"
	"covey/internal/run/pool/pooltest"
)

// author writes, at each turn, the next of its drafts to the file "answer", for 100 tokens.
type author struct {
	pooltest.Harness
	drafts []string
	turns  []harness.Spec
}

func (a *author) Run(_ context.Context, spec harness.Spec, _ <-chan harness.Command, emit func(harness.Event)) error {
	draft := a.drafts[min(len(a.turns), len(a.drafts)-1)]
	a.turns = append(a.turns, spec)
	emit(pooltest.Started(spec))
	emit(harness.Event{Call: &model.Call{ID: model.NewID(), Model: "claude-haiku-4-5", Time: time.Now(), Tokens: model.Tokens{Input: 100}}})
	emit(harness.Event{Result: "I wrote " + draft})
	return os.WriteFile(filepath.Join(spec.Dir, "answer"), []byte(draft+"\n"), 0o600)
}

const wantsRight = `echo "it is $(cat answer)"; grep -q right answer`

// checked is one worker that has a check. Its checks are real processes, so time is real too.
type checked struct {
	*testing.T
	*pooltest.Machine
	author *author
	id     string
	dir    string
}

func startChecked(t *testing.T, req model.StartRequest, drafts ...string) *checked {
	c := &checked{T: t, author: &author{drafts: drafts}, dir: t.TempDir()}
	c.Machine = pooltest.Open(t, c.author)
	c.Env = c.Env.With("PATH", c.Dir+":/usr/bin:/bin").With("GATE", filepath.Join(c.dir, "gate"))
	c.must(syscall.Mkfifo(filepath.Join(c.dir, "gate"), 0o600))
	settings, err := config.Loader{}.Load(c.Env, c.dir)
	c.must(err)
	req.Tasks, req.Dir, req.Env = []string{"answer"}, cmp.Or(req.Dir, c.dir), c.Env
	planned, err := c.Planner.Plan(t.Context(), plan.NewTree(), plan.Request{StartRequest: req, Settings: settings})
	c.must(err)
	c.must(c.Pool.Start(t.Context(), planned))
	c.id = planned.WorkerIDs()[0]
	return c
}

func withCheck(command string) model.StartRequest {
	return model.StartRequest{CheckRequest: model.CheckRequest{Check: &command}}
}

func (c *checked) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

// awaitGate returns once the check has opened the pipe "gate", which it reads until the result is closed.
func (c *checked) awaitGate() *os.File {
	gate, err := os.OpenFile(filepath.Join(c.dir, "gate"), os.O_WRONLY, 0)
	c.must(err)
	return gate
}

func (c *checked) send(message string) {
	c.must(c.Pool.Send(c.Context(), c.id, model.SendRequest{Message: message, Env: c.Env}, model.DefaultLimits))
}

func (c *checked) expectEnd(status model.Status, reason string, verdict model.CheckStatus, checks, turns int) model.Run {
	c.Helper()
	run, _, err := c.Pool.Await(c.Context(), c.id)
	c.must(err)
	if run.Status != status || !strings.Contains(run.Reason, reason) || run.Check.Status != verdict || run.Check.Attempts != checks || len(c.author.turns) != turns {
		c.Fatalf("after %d turns, the worker is %s, and its check %+v", len(c.author.turns), run.Outcome(), run.Check)
	}
	return run
}

func TestAFailedCheckGoesBackIntoTheConversation(t *testing.T) {
	c := startChecked(t, withCheck(wantsRight), "wrong", "right")
	run := c.expectEnd(model.StatusCompleted, "", model.CheckPassed, 2, 2)
	if second := c.author.turns[1]; second.Resume != run.SessionID || !strings.Contains(second.Prompt, "it is wrong") || run.Result != "I wrote right" {
		t.Errorf("the second turn was %+v, and the result is %q", second, run.Result)
	}
	steps, err := c.Store.Steps(t.Context(), c.id)
	c.must(err)
	steps = slices.DeleteFunc(steps, func(step model.Step) bool { return step.Tool != model.ToolCheck })
	if len(steps) != 2 || !steps[0].Failed || steps[0].Output != "exit status 1\nit is wrong" || steps[1].Failed {
		t.Errorf("the trace has %+v", steps)
	}
}

func TestAWorkerWhoseCheckStillFailsHasFailed(t *testing.T) {
	c := startChecked(t, withCheck(wantsRight), "wrong", "wrong", "wrong", "wrong", "right")
	run := c.expectEnd(model.StatusFailed, "its check fails (exit status 1)", model.CheckFailed, 3, 3)
	if run.Check.Output != "it is wrong" || run.Result != "I wrote wrong" {
		t.Errorf("got %+v and %q", run.Check, run.Result)
	}
	c.send("try once more")
	c.expectEnd(model.StatusCompleted, "", model.CheckPassed, 5, 5)
}

func TestACheckKeepsToItsRetriesAndTheLimits(t *testing.T) {
	noRetries, ownLimit, treeLimit := withCheck(wantsRight), withCheck(wantsRight), withCheck(wantsRight)
	noRetries.CheckRetries, ownLimit.Limits.MaxTokens, treeLimit.Limits.MaxTotalTokens = new(0), 100, 100
	for reason, req := range map[string]model.StartRequest{"its check fails": noRetries, "; token limit": ownLimit, "; tree token limit": treeLimit} {
		startChecked(t, req, "wrong", "right").expectEnd(model.StatusFailed, reason, model.CheckFailed, 1, 1)
	}
}

func TestACheckHasATimeLimitOfItsOwn(t *testing.T) {
	req := withCheck("sleep 600")
	req.CheckRetries, req.CheckTimeout = new(0), model.Duration(10*time.Millisecond)
	startChecked(t, req, "right").expectEnd(model.StatusFailed, "no end within 10ms", model.CheckFailed, 1, 1)
}

func TestARunningCheckIsOffTheClockAndEndsWithItsWorker(t *testing.T) {
	c := startChecked(t, withCheck("cat gate"), "right")
	defer c.awaitGate().Close()
	c.must(c.Pool.Sync(t.Context()))
	run, err := c.Store.Run(t.Context(), c.id)
	c.must(err)
	if run.Status != model.StatusRunning || run.Check.Status != model.CheckRunning || !run.Clock.Since.IsZero() || run.Activity != "Checking: cat gate" {
		t.Errorf("during the check: %+v", run.Run)
	}
	c.must(c.Pool.Cancel(t.Context(), c.id, "enough"))
	c.expectEnd(model.StatusCancelled, "enough", model.CheckPending, 0, 1)
}

func TestAMessageDuringACheckIsAnsweredAndCheckedToo(t *testing.T) {
	c := startChecked(t, withCheck("grep -q second answer || cat gate"), "first", "second")
	gate := c.awaitGate()
	c.send("one more thing")
	c.must(gate.Close())
	c.expectEnd(model.StatusCompleted, "", model.CheckPassed, 2, 2)
}

func TestAChangeToWhatDefinesTheCheckIsNamed(t *testing.T) {
	c := startChecked(t, withCheck("sh answer"), "exit 0")
	if touched := c.expectEnd(model.StatusCompleted, "", model.CheckPassed, 1, 1).Check.Touched; !slices.Equal(touched, []string{"answer"}) {
		t.Errorf("touched: %q", touched)
	}
	c.send("again")
	if touched := c.expectEnd(model.StatusCompleted, "", model.CheckPassed, 2, 2).Check.Touched; len(touched) != 1 {
		t.Errorf("after a follow-up: %q", touched)
	}
}

func TestAfterAKillDuringACheckAPersonsNewFileIsWork(t *testing.T) {
	repository := t.TempDir()
	git := func(args ...string) string {
		cmd := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
		cmd.Dir, cmd.Env = repository, []string{}
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return string(output)
	}
	git("init", "-q")
	git("commit", "-q", "--allow-empty", "-m", "first")
	req := withCheck(`touch coverage.out; cat "$GATE"`)
	req.Dir, req.Worktree = repository, true
	c := startChecked(t, req, "right")
	defer c.awaitGate().Close()
	c.must(c.Pool.Sync(t.Context()))
	run, err := c.Store.Run(t.Context(), c.id)
	c.must(err)
	mine, later := filepath.Join(run.Cwd, "mine"), time.Now().Add(time.Minute)
	c.must(os.WriteFile(mine, nil, 0o600))
	c.must(os.Chtimes(mine, later, later))

	next, err := pool.Open(t.Context(), pool.Config{Store: c.Store, Worktrees: c.Planner.Worktrees, Env: c.Env, Log: c.Log})
	c.must(err)
	c.must(next.Close())

	if got := git("ls-tree", "--name-only", run.Worktree.Branch); got != "answer\nmine\n" {
		t.Errorf("the branch has %q", got)
	}
}
