package team

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"covey/internal/config"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/delegate"
	"covey/internal/run/plan"
	"covey/internal/run/pool/pooltest"
	"covey/internal/store"
)

// patience bounds each wait for a team.
const patience = time.Minute

// workshop is a team in a real repository, so time is real too. Its workers follow the scripts whose phrases are in their prompts.
type workshop struct {
	*testing.T
	machine  *pooltest.Machine
	service  *Service
	settings *config.Settings
	repo     string
	scripts  map[string]func(turn)

	mu      sync.Mutex
	prompts []string
}

// turn is one turn of a worker.
type turn struct {
	*workshop
	ctx     context.Context
	team    *team
	me, dir string
}

func newWorkshop(t *testing.T, scripts map[string]func(turn)) *workshop {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("this test needs git: install it")
	}
	t.Parallel()
	w := &workshop{T: t, repo: t.TempDir(), scripts: scripts}
	m := pooltest.Open(t, workshopDriver{w: w})
	m.Env = m.Env.With("PATH", m.Dir+":"+os.Getenv("PATH")).With("HOME", m.Dir)
	delegation := delegate.Start(t.Context(), delegate.Config{Store: m.Store, Pool: m.Pool, Planner: m.Planner, Sessions: &idler{}, Trace: pooltest.Untraced, Log: m.Log})
	w.machine, w.service = m, Start(t.Context(), Config{Store: m.Store, Pool: m.Pool, Planner: m.Planner, Delegation: delegation, Log: m.Log})
	t.Cleanup(func() { w.must(errors.Join(w.service.Close(), delegation.Close())) })
	w.settings = &config.Settings{
		Limits: model.DefaultLimits, MaxProcesses: 4, Worktree: model.WorktreeSettings{CheckRetries: 1, Timeout: model.DefaultCommandTimeout},
		Agents: []model.Agent{{Name: "apart", Worktree: true}, {Name: "coder"}, {Name: "lead"}, {Name: "reader", Tools: model.Tools{NoEdit: true}}},
	}
	w.sh(w.repo, "git init -q -b main && git config user.name Test && git config user.email test@example.com && echo base > file && git add . && git commit -qm Start")
	return w
}

type workshopDriver struct {
	pooltest.Harness
	w *workshop
}

func (d workshopDriver) Run(ctx context.Context, spec harness.Spec, _ <-chan harness.Command, emit func(harness.Event)) error {
	emit(pooltest.Started(spec))
	t, me := d.w.service.teamOf(spec.RunID)
	d.w.mu.Lock()
	d.w.prompts = append(d.w.prompts, me+": "+spec.Prompt)
	d.w.mu.Unlock()
	for phrase, script := range d.w.scripts {
		if strings.Contains(spec.Prompt, phrase) {
			script(turn{d.w, ctx, t, me, spec.Dir})
		}
	}
	return nil
}

func (w *workshop) must(err error) {
	w.Helper()
	if err != nil {
		w.Error(err)
	}
}

func (w *workshop) sh(dir, script string) string {
	w.Helper()
	cmd := exec.CommandContext(w.Context(), "sh", "-c", script)
	cmd.Dir, cmd.Env = dir, w.machine.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.Errorf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (u turn) add(subject, owner string, after ...string) {
	_, err := u.team.state.add(u.ctx, model.TaskRequest{Subject: subject, Owner: owner, BlockedBy: after})
	u.must(err)
}

func (u turn) try(script string) error {
	u.sh(u.dir, script)
	_, err := u.team.complete(u.ctx, u.me, "", "Done.")
	return err
}

func does(script string) func(turn) { return func(u turn) { u.must(u.try(script)) } }

func (w *workshop) start(req model.TeamRequest) string {
	req.Goal, req.Dir, req.Env = "the goal", w.repo, w.machine.Env
	id, err := w.service.Run(w.Context(), req, w.settings)
	if err != nil {
		w.Fatal(err)
	}
	return id
}

// await returns a team once it has ended as it should, and its workers too.
func (w *workshop) await(id string, status model.Status, reason string) (team model.Team) {
	w.Helper()
	ctx, cancel := context.WithTimeout(w.Context(), patience)
	defer cancel()
	for range w.machine.Store.Updates(ctx, nil) {
		team, _ = w.machine.Store.Team(ctx, id)
		if team.Status.Ended() && !slices.ContainsFunc(team.Members, func(m model.Member) bool { return m.Agent != "" && !m.Status.Ended() }) {
			break
		}
	}
	if team.Status != status || !strings.Contains(team.Reason, reason) || reason == "" && team.Reason != "" {
		w.Fatalf("the team is %s (%s), want %s (%s), after:\n%s", team.Status, team.Reason, status, reason, strings.Join(w.prompts, "\n"))
	}
	return team
}

// wantLeft checks who has a worktree and a branch left, with what files, and that the checkout is as it was.
func (w *workshop) wantLeft(team model.Team, want string) {
	w.Helper()
	var got []string
	for _, m := range team.Members {
		if m.Worktree != nil && !m.Worktree.Removed {
			got = append(got, fmt.Sprint(m.Name, strings.Fields(w.sh(w.repo, "git grep -h '' "+m.Worktree.Branch))))
		}
	}
	if branches := strings.Fields(w.sh(w.repo, "git for-each-ref --format='%(refname)' refs/heads/covey")); strings.Join(got, " ") != want || len(branches) != len(got) {
		w.Errorf("left: %q on the branches %q, want %q", got, branches, want)
	}
	if state := w.sh(w.repo, "git status --porcelain; git log --format=%s"); state != "Start" {
		w.Errorf("the checkout has %q", state)
	}
}

func (w *workshop) wantToldOnce(who, phrase string) {
	w.Helper()
	told := slices.DeleteFunc(slices.Clone(w.prompts), func(p string) bool { return !strings.HasPrefix(p, who+": ") || !strings.Contains(p, phrase) })
	if len(told) != 1 {
		w.Errorf("%s was told %q %d times, in:\n%s", who, phrase, len(told), strings.Join(w.prompts, "\n"))
	}
}

var trio = model.TeamRequest{Members: []string{"alice=coder", "bob=coder", "carol=coder"}, Worktree: true}

func TestTasksBuildOnEachOtherAndEndOnTheLeadsBranch(t *testing.T) {
	w := newWorkshop(t, map[string]func(turn){
		"the goal": func(u turn) {
			u.add("first", "alice")
			u.add("second", "bob", "1")
			u.add("third", "carol", "2")
			u.add("fourth", "alice", "3")
		},
		"yours: first":  does("echo a > a"),
		"yours: second": does("test -f a && echo b > b"),
		"yours: third":  does("test -f a && test -f b && echo c > c"),
		"yours: fourth": does("test -f c && echo d > d"),
		"board is done": func(u turn) { u.sh(u.dir, "cat a b c d") },
	})
	team := w.await(w.start(trio), model.StatusCompleted, "")
	w.wantLeft(team, "lead[a b c d base]")
	w.wantToldOnce("lead", "merged into your worktree")
	for _, task := range team.Tasks {
		if subject := w.sh(w.repo, "git log -1 --format=%s "+task.Commit); task.Commit == "" || subject != task.Subject {
			t.Errorf("task %q has the commit %q, %q", task.Subject, task.Commit, subject)
		}
	}
}

func TestTaskInConflictCompletesOnlyOnceThatIsResolved(t *testing.T) {
	bobHasBegun, aliceIsDone := make(chan struct{}), make(chan struct{})
	w := newWorkshop(t, map[string]func(turn){
		"the goal":     func(u turn) { u.add("first", "alice"); u.add("second", "bob") },
		"yours: first": func(u turn) { <-bobHasBegun; u.must(u.try("echo alice > file")); close(aliceIsDone) },
		"yours: second": func(u turn) {
			close(bobHasBegun)
			<-aliceIsDone
			for _, script := range []string{"echo bob > file", "grep alice file"} {
				if err := u.try(script); err == nil || !strings.Contains(err.Error(), "unresolved in file") {
					u.Errorf("after %q: %v", script, err)
				}
			}
			u.must(u.try("echo both > file"))
		},
	})
	w.wantLeft(w.await(w.start(trio), model.StatusCompleted, ""), "lead[both]")
}

func TestConflictAtTheStartOfATaskIsNamed(t *testing.T) {
	w := newWorkshop(t, map[string]func(turn){
		"the goal":      func(u turn) { u.add("first", "bob"); u.add("second", "alice", "1"); u.add("third", "bob", "2") },
		"yours: first":  func(u turn) { u.must(u.try("true")); u.sh(u.dir, "echo bob > file") },
		"yours: second": does("echo alice > file"),
		"yours: third":  does("grep '<<<<<<<' file && echo both > file"),
	})
	w.wantLeft(w.await(w.start(trio), model.StatusCompleted, ""), "lead[both]")
	w.wantToldOnce("bob", "unresolved in file")
}

func TestLeadResolvesItsConflictsOrTheTeamFails(t *testing.T) {
	scripts := func(resolve string) map[string]func(turn) {
		return map[string]func(turn){
			"the goal":      func(u turn) { u.sh(u.dir, "echo lead > file"); u.add("first", "alice") },
			"yours: first":  does("echo alice > file"),
			"unresolved in": func(u turn) { u.sh(u.dir, resolve) },
		}
	}
	t.Run("resolved", func(t *testing.T) {
		w := newWorkshop(t, scripts("echo both > file"))
		w.wantLeft(w.await(w.start(trio), model.StatusCompleted, ""), "lead[both]")
	})
	t.Run("ignored", func(t *testing.T) {
		w := newWorkshop(t, scripts("true"))
		team := w.await(w.start(trio), model.StatusFailed, "unresolved in file")
		if alice := team.Members[1].Worktree; alice.Removed || w.sh(alice.Path, "cat file") != "alice" {
			t.Errorf("alice has %+v", alice)
		}
	})
}

func TestChangesOfNoTaskAreKeptAndNamed(t *testing.T) {
	w := newWorkshop(t, map[string]func(turn){
		"the goal":     func(u turn) { u.add("first", "alice") },
		"yours: first": func(u turn) { u.must(u.try("echo a > a")); u.sh(u.dir, "echo late > late") },
	})
	w.wantLeft(w.await(w.start(trio), model.StatusCompleted, "not in the result, but on covey/"), "lead[a base] alice[a base late]")
	w.wantToldOnce("lead", "not in the result")
}

func TestResultIsChecked(t *testing.T) {
	scripts := func(mend string) map[string]func(turn) {
		return map[string]func(turn){
			"the goal":     func(u turn) { u.add("first", "alice") },
			"yours: first": does("echo wrong > file"),
			"it is wrong":  func(u turn) { u.add("mend", "bob") },
			"yours: mend":  does(mend),
		}
	}
	const check = `echo "it is $(cat file)"; grep -q right file`
	t.Run("a member mends it", func(t *testing.T) {
		w := newWorkshop(t, scripts("echo right > file"))
		w.settings.Worktree.Check = check
		team := w.await(w.start(trio), model.StatusCompleted, "")
		w.wantLeft(team, "lead[right]")
		for _, m := range team.Members {
			if run, err := w.machine.Store.Run(t.Context(), m.RunID); err != nil || (run.Check != nil) != (m.Name == leadName) || m.Status != model.StatusCompleted {
				t.Errorf("%s is %s, with the check %+v (%v)", m.Name, m.Status, run.Check, err)
			}
		}
	})
	t.Run("nobody does", func(t *testing.T) {
		w, req := newWorkshop(t, scripts("true")), trio
		req.Check = new(check)
		w.wantLeft(w.await(w.start(req), model.StatusFailed, "its check fails"), "lead[wrong]")
	})
	t.Run("where the settings say", func(t *testing.T) {
		w := newWorkshop(t, nil)
		w.sh(w.repo, "mkdir sub; touch sub/here")
		w.settings.Worktree.Check, w.settings.Worktree.Dir = "test -e here", "sub"
		w.await(w.start(model.TeamRequest{Members: []string{"coder"}}), model.StatusCompleted, "")
	})
	t.Run("but not that of a team that only reads", func(t *testing.T) {
		w := newWorkshop(t, nil)
		w.settings.Worktree.Check = "false"
		w.await(w.start(model.TeamRequest{Members: []string{"reader"}}), model.StatusCompleted, "")
	})
}

func TestTeamInWhichOnlySomeHaveWorktrees(t *testing.T) {
	w := newWorkshop(t, map[string]func(turn){
		"the goal":      func(u turn) { u.add("first", "alice"); u.add("second", "reader", "1"); u.add("third", "bob", "2") },
		"yours: first":  does("echo a > a"),
		"yours: second": does("test ! -f a"),
		"yours: third":  does("test -f a && echo b > b"),
	})
	team := w.await(w.start(model.TeamRequest{Members: []string{"alice=apart", "reader", "bob=apart"}}), model.StatusCompleted, "")
	w.wantLeft(team, "lead[a b base]")
	w.wantToldOnce("reader", "in git's commit "+team.Tasks[0].Commit)
}

func TestResultOfASessionsTeamIsOneMembersBranch(t *testing.T) {
	w := newWorkshop(t, map[string]func(turn){"yours: first": does("echo a > a"), "yours: second": does("test -f a && echo b > b"), "yours: third": does("cat a b")})
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	lead := model.Run{ID: model.NewID(), Role: model.RoleSession, Harness: pooltest.Name, SessionID: "s", Status: model.StatusRunning}
	w.must(w.machine.Store.Write(ctx, func(tx *store.Tx) { tx.PutRun(lead) }))
	members := []memberSpec{{name: "alice", agent: "apart"}, {name: "bob", agent: "apart"}}
	led := w.service.newTeam(model.TeamRequest{Name: "t", Goal: "goal", Env: w.machine.Env}, members)
	var plans []plan.Plan
	for _, member := range members {
		request := plan.Request{StartRequest: model.StartRequest{Dir: w.repo, Env: w.machine.Env}, Settings: w.settings}
		planned, err := w.machine.Planner.Plan(ctx, plan.Under(lead), led.requestFor(member, request))
		w.must(err)
		plans = append(plans, planned)
	}
	w.must(w.service.launch(ctx, led, lead.ID, plans))
	u := turn{workshop: w, ctx: ctx, team: led}
	u.add("first", "alice")
	u.add("second", "bob", "1")
	u.add("third", "alice", "2")
	close(led.ready)
	for range w.machine.Store.Updates(ctx, nil) {
		if led.state.hasMail(leadName) && w.machine.Pool.Resting(led.runs["alice"]) && w.machine.Pool.Resting(led.runs["bob"]) {
			break
		}
	}
	lead.Status = model.StatusCompleted
	w.must(w.machine.Store.Write(ctx, func(tx *store.Tx) { tx.PutRun(lead) }))

	team := w.await(led.header.ID, model.StatusCompleted, "")
	w.wantLeft(team, "bob[a b base]")
	if bob := team.Members[2].Worktree; bob.Files != 2 || team.Branch != bob.Branch || !strings.Contains(team.Messages[0].Content, "on the branch "+bob.Branch) {
		t.Errorf("the result is %+v, and the lead was told %+v", bob, team.Messages)
	}
}

func TestCancelledTeamKeepsItsWorkAndHasNoTaskInProgress(t *testing.T) {
	halfway := make(chan string, 1)
	w := newWorkshop(t, map[string]func(turn){
		"the goal":      func(u turn) { u.add("first", "alice"); u.add("second", "bob", "1") },
		"yours: first":  does("echo a > a"),
		"yours: second": func(u turn) { u.sh(u.dir, "echo half > half"); halfway <- u.dir; <-u.ctx.Done() },
	})
	id := w.start(trio)
	dir := <-halfway
	w.must(w.service.Cancel(t.Context(), id))
	team := w.await(id, model.StatusCancelled, "by the user")
	if task := team.Tasks[1]; task.Status != model.TaskPending || !task.Interrupted || task.Owner != "bob" || team.Members[2].Task != "" {
		t.Errorf("the task is %+v, and its owner %+v", task, team.Members[2])
	}
	if _, err := os.Stat(filepath.Join(dir, "half")); err != nil || w.sh(w.repo, "git branch --contains "+team.Tasks[0].Commit) == "" {
		t.Errorf("work is lost: %v", err)
	}
}

func TestMemberThatNeverHadATurnLeavesNoBranch(t *testing.T) {
	merged := make(chan *team, 1)
	w := newWorkshop(t, map[string]func(turn){
		"the goal":     func(u turn) { u.add("first", "alice") },
		"yours: first": does("echo a > a"),
		"board is done": func(u turn) {
			u.team.work.catchUp(u.ctx, "bob") // as before a turn that waits for a slot
			merged <- u.team
			<-u.ctx.Done()
		},
	})
	id := w.start(trio)
	live := <-merged
	w.must(w.service.Cancel(t.Context(), id))
	<-live.ended
	w.wantLeft(w.await(id, model.StatusCancelled, "by the user"), "lead[a base]")
}
