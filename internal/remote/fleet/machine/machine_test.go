package machine

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"covey/internal/model"
	"covey/internal/policy/budget"
	"covey/internal/remote/fleet/batch"
	"covey/internal/sys/statedir"
)

func TestAnAttemptThatCouldMisleadGitIsRefused(t *testing.T) {
	good := batch.Attempt{
		Key:   batch.Key{Task: 1, Attempt: 1},
		Terms: batch.Terms{ID: model.NewID(), Repo: "example.com/app", Commit: strings.Repeat("a", 40), Dir: "src/api"},
	}
	if err := checkAttempt(good, "example.com/app"); err != nil {
		t.Fatal(err)
	}
	for name, spoil := range map[string]func(*batch.Attempt){
		"another repository": func(a *batch.Attempt) { a.Terms.Repo = "example.com/other" },
		"an option":          func(a *batch.Attempt) { a.Terms.Commit = "--orphan" },
		"a branch":           func(a *batch.Attempt) { a.Terms.Commit = "main" },
		"a path in the id":   func(a *batch.Attempt) { a.Terms.ID = "../../x" },
		"no task":            func(a *batch.Attempt) { a.Task = -1 },
		"a parent folder":    func(a *batch.Attempt) { a.Terms.Dir = "src/../.." },
		"an absolute folder": func(a *batch.Attempt) { a.Terms.Dir = "/src" },
	} {
		attempt := good
		spoil(&attempt)
		if checkAttempt(attempt, "example.com/app") == nil {
			t.Errorf("%s is taken", name)
		}
	}
}

func TestWhatGoesToTemporalIsShortAndHasNoSecret(t *testing.T) {
	r := newRedactor(model.Env{"KEY=hunter2<hunter2", "HOME=/home/ada", "PWD=/home/ada/app", "CI=true"}, []string{"https://ada:hunter2-token@example.com/app"})
	const leak = "hunter2<hunter2 hunter2-token https://bob:hunter2@example.com/ /home/ada/app true"
	if got, want := r.line(leak), "$KEY *** https://example.com/ $PWD true"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := r.line("curl -u hunter2<hun…"), "curl -u $KEY…"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	long, list := strings.Repeat(leak+"é", 500), []string{leak}
	result := r.result(batch.Result{
		Outcome: model.Outcome{Reason: leak}, Reply: long, Warnings: list,
		Check: &model.Check{Command: leak, Output: long + "the end", Failure: leak, Touched: list},
	})
	ask := r.ask(model.Ask{
		Summary: leak, Detail: long, Input: &model.ToolInput{Command: "hunter2<hunter2", Elsewhere: "in /tmp"},
		Questions: []model.Question{{Text: leak, Options: []model.Option{{Label: leak, Description: leak}}}},
	})
	if data, _ := json.Marshal([]any{result, ask}); strings.Contains(string(data), "hunter2") || strings.Contains(string(data), "/home/ada") {
		t.Errorf("a secret is left in %s", data)
	}
	if len(result.Reply) > batch.MaxResult || len(result.Check.Output) > batch.MaxResult || !strings.HasSuffix(result.Check.Output, "the end") {
		t.Errorf("the reply has %d bytes, and the check's output %d", len(result.Reply), len(result.Check.Output))
	}
	if headline := ask.Headline(); !strings.HasPrefix(headline, "in /tmp") || !strings.Contains(headline, "cut short") {
		t.Errorf("the ask reads %q", headline)
	}
}

func TestAnAllowanceIsToppedUpBeforeItIsReached(t *testing.T) {
	tokens := func(n int64) model.Usage { return model.Usage{Tokens: model.Tokens{Input: n}} }
	allowance := model.Limits{MaxTotalTokens: 1000}
	for used, want := range map[int64]bool{400: false, 599: false, 600: true, 2000: true} {
		if got := runsLow(allowance, tokens(400), tokens(used)); got != want {
			t.Errorf("at %d tokens, runsLow is %v", used, got)
		}
	}
	if runsLow(model.Limits{}, tokens(0), tokens(1e9)) || runsLow(allowance, tokens(2000), tokens(2000)) {
		t.Error("there is a claim without a limit, or with nothing new to report")
	}
	own := state{tree: model.Run{Limits: allowance, TreeUsage: tokens(2000)}, allowance: model.Limits{MaxCost: model.Dollar}}
	if own.isOutOfAllowance() {
		t.Error("a limit of the machine's own passes for the allowance")
	}
}

func TestATaskIsGivenBackOnlyForAFaultOfItsMachine(t *testing.T) {
	spent := model.Usage{Tokens: model.Tokens{Input: 1}}
	day := budget.OfDay(model.DailyGuard{Limit: model.Dollar, Spent: 2 * model.Dollar}).Reason()
	tree := budget.OfTree(model.Run{Limits: model.Limits{MaxCost: model.Dollar}, TreeUsage: model.Usage{CostUSD: model.Dollar}}).Reason()
	for _, c := range []struct {
		attempt int
		reason  string
		used    model.Usage
		want    bool
	}{
		{2, day, spent, true},
		{2, model.ReasonDaemonStopped, spent, true},
		{1, tree, spent, false},
		{1, "not logged in", model.Usage{}, true},
		{2, "no such model", model.Usage{}, false},
	} {
		a := &attempt{Attempt: batch.Attempt{Key: batch.Key{Attempt: c.attempt}}}
		if got := a.wouldFareBetterElsewhere(model.Run{Status: model.StatusFailed, Reason: c.reason, TreeUsage: c.used}); got != c.want {
			t.Errorf("attempt %d, which fails for %q, is given back: %v", c.attempt, c.reason, got)
		}
	}
}

func TestQueuesShareTheSlots(t *testing.T) {
	s := newSlots(1)
	leaveFirst, leaveSecond := s.admit(), s.admit()
	release, err := s.occupy(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if s.working.TryAcquire(1) {
		t.Error("two tasks work in one slot")
	}
	release()
	leaveFirst()
	hasRoom := make(chan int)
	go func() { s.awaitRoom(t.Context()); hasRoom <- s.taken() }()
	leaveSecond()
	if waiting := <-hasRoom; waiting != 0 {
		t.Errorf("a queue is polled while %d tasks wait", waiting)
	}
}

func TestARepositoryFollowsItsRemoteAndKeepsWorkThatCannotBePushed(t *testing.T) {
	home := t.TempDir()
	env := model.Env{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	shell := func(script string) string {
		t.Helper()
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir, cmd.Env = home, env
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v: %s", script, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	const commit = "git add . && git -c user.name=T -c user.email=t@example.com commit -qm change && git rev-parse HEAD"
	first := shell("git init -q app && cd app && ln -s ../.. outside && " + commit)
	m := &machine{Config: Config{
		Name: "box", Remotes: []string{filepath.Join(home, "app")}, State: statedir.Dir(filepath.Join(home, "state")), Env: env, Log: log.New(t.Output(), "", 0),
	}}
	repos, err := m.openRepositories(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer closeRepositories(repos)
	if _, err := m.openRepositories(t.Context()); err == nil {
		t.Error("the same machine has joined twice")
	}

	r := repos[0]
	for commit, dir := range map[string]string{first: "outside/new", strings.Repeat("0", 39) + "1": ""} {
		if _, _, err := r.checkOut(t.Context(), commit, dir); !errors.As(err, new(ending)) {
			t.Errorf("%q of %s does not end its task: %v", dir, commit, err)
		}
	}
	second := shell("cd app && echo hello > file && " + commit)
	if _, _, err := r.checkOut(t.Context(), second, "untracked"); err != nil {
		t.Fatal(err)
	}
	if got := shell("cat state/fleet/*/app/*/file; ls state/fleet/*/app"); got != "hello\n"+second {
		t.Errorf("the checkouts are:\n%s", got)
	}

	shell("git --git-dir " + r.clone.GitDir + " branch covey/work " + second)
	a := &attempt{machine: m, repo: r, Attempt: batch.Attempt{Key: batch.Key{Task: 2, Attempt: 1}, Terms: batch.Terms{ID: "abc"}}}
	a.state.worker.Worktree = &model.Worktree{Branch: "covey/work", Removed: true, Diffstat: model.Diffstat{Commits: 1}}
	cutOff, cut := context.WithCancel(t.Context())
	cut()
	result := batch.Result{Outcome: model.Outcome{Status: model.StatusCompleted}}
	if a.deliverWork(cutOff, &result); result.Status != model.StatusFailed || !strings.Contains(result.Reason, "stays on box, as the branch covey/work") {
		t.Errorf("after a push that failed: %+v", result)
	}
	if a.deliverWork(t.Context(), &result); result.Commit != second || shell("git -C app rev-parse covey/fleet/abc/2-1") != second {
		t.Errorf("after the next push: %+v", result)
	}
}
