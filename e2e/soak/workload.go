package main

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"covey/e2e/soak/standin"
	"covey/internal/model"
	"covey/internal/run/tools"
)

const soakWorkflow = `{"workflows": {"soak": {"steps": [
	{"id": "first", "prompt": "{task} first", "pause": "always"},
	{"id": "each", "for_each": ["a", "b", "c"], "prompt": "{task} each {item} [calls 2]"},
	{"id": "last", "prompt": "{task} last [orphan]"}
]}}}`

// workload keeps covey busy through its commands, and remembers all that they acknowledge.
type workload struct {
	t     *trial
	names atomic.Int64

	mu sync.Mutex
	// runs, workflows and answered hold ids, and teamTexts the subjects of tasks and the contents of messages.
	runs, workflows, teamTexts []string
	answered                   []model.Ask
	// followUps holds the messages for each worker.
	followUps map[string]string
	// results holds those that were reported, by worker.
	results map[string]string
	// checked counts the answers that have been looked up.
	checked int
}

func newWorkload(t *trial) *workload {
	t.writeSettings(soakWorkflow)
	return &workload{t: t, followUps: map[string]string{}, results: map[string]string{}}
}

func (w *workload) name(kind string) string { return fmt.Sprintf("%s-%d", kind, w.names.Add(1)) }

// update changes the workload under its mutex.
func (w *workload) update(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

// runUntil gives commands until end returns, and waits for those under way.
func (w *workload) runUntil(end func()) {
	var over atomic.Bool
	repeat := func(pause time.Duration, act func()) func() {
		return func() {
			for next := time.Now(); !over.Load(); w.t.sleep(5 * time.Millisecond) {
				if time.Now().After(next) {
					act()
					next = time.Now().Add(pause)
				}
			}
		}
	}
	var team string
	inParallel(
		func() { defer over.Store(true); end() },
		repeat(400*time.Millisecond, w.fanOut),
		repeat(150*time.Millisecond, func() { team = w.joinTeam(team) }),
		repeat(time.Minute, w.driveWorkflow),
		repeat(20*time.Millisecond, w.answer),
		repeat(200*time.Millisecond, w.followUp),
	)
}

func (w *workload) fanOut() {
	name := w.name("fan")
	batch, result := tryQuery[model.Batch](w.t, "run", "--detach", "--max-workers", "2",
		name+" a [orphan] [calls 5]", name+" b [ask] [calls 2]", name+" c")
	if result.Status == 0 {
		w.update(func() {
			w.runs = append(w.runs, batch.ID, batch.Workers[0].ID, batch.Workers[1].ID, batch.Workers[2].ID)
		})
	}
}

// joinTeam starts a team if there is none, and else gives it a task and a message.
func (w *workload) joinTeam(id string) string {
	if id == "" {
		team, _ := tryQuery[model.Team](w.t, "team", "run", "--detach", "--member", "coder", "--member", "coder", w.name("team")+" [plan 3]")
		for _, member := range team.Members {
			w.update(func() { w.runs = append(w.runs, member.RunID) })
		}
		return team.ID
	}
	for _, verb := range []string{"add", "send"} {
		text := w.name(verb)
		if w.t.covey("team", verb, id, text).Status != 0 {
			return ""
		}
		w.update(func() { w.teamTexts = append(w.teamTexts, text) })
	}
	return id
}

// driveWorkflow resumes the latest workflow, or starts another if that has completed.
func (w *workload) driveWorkflow() {
	if len(w.workflows) > 0 && w.t.covey("workflow", "resume", "--detach", w.workflows[len(w.workflows)-1]).Status != 2 {
		return
	}
	if run, result := tryQuery[model.Batch](w.t, "workflow", "run", "--detach", "soak", w.name("flow")); result.Status == 0 {
		w.update(func() { w.runs, w.workflows = append(w.runs, run.ID), append(w.workflows, run.ID) })
	}
}

func (w *workload) answer() {
	asks, _ := w.t.api.Asks(w.t.ctx) // the daemon may be dead
	for _, ask := range asks {
		word := "allow"
		if ask.Kind == model.AskPause {
			word = "continue"
			w.t.expect(!slices.ContainsFunc(w.answered, func(a model.Ask) bool { return a.RunID == ask.RunID }), "a workflow asks again what was answered: %s", ask.Summary)
		}
		if w.t.covey("answer", ask.ID, word).Status == 0 {
			w.update(func() { w.answered = append(w.answered, ask) })
		}
	}
}

// followUp has a task done, and then sends its worker a message.
func (w *workload) followUp() {
	batch, result := tryQuery[model.Batch](w.t, "run", w.name("task"))
	if result.Status != 0 {
		return
	}
	worker, message := batch.Workers[0], w.name("more")
	w.update(func() { w.results[worker.ID] = worker.Result })
	if w.t.covey("send", worker.ID, message+" [await /nowhere]").Status == 0 {
		w.update(func() { w.followUps[worker.ID] = message })
	}
}

func (w *workload) finishWorkflows() {
	for _, id := range w.workflows {
		if w.t.run(id).Status != model.StatusCompleted {
			w.t.expectOutput("resuming a workflow", w.t.covey("workflow", "resume", "--pause", "never", id), 0, "last")
		}
	}
}

// verify checks that nothing is lost, repeated or counted twice.
func (w *workload) verify() {
	runs, entries := w.t.checkTotals(), w.t.standInLog()
	for _, id := range w.runs {
		w.t.expect(runs[id].ID == id, "run %s is lost", id)
	}
	for id, result := range w.results {
		w.t.expect(runs[id].Result == result, "the result of a worker that was sent a follow-up is lost")
	}
	for _, ask := range w.answered[w.checked:] {
		stored, err := w.t.api.Ask(w.t.ctx, ask.ID)
		w.t.expect(err == nil && stored.State == model.AskAnswered, "an answered ask is %s (%v)", stored.State, err)
	}
	w.checked = len(w.answered)
	w.verifyFollowUps()
	w.verifyTeams(entries)

	doneBy := map[string]string{}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Prompt, "flow-") {
			w.t.expect(doneBy[entry.Prompt] == "", "the finished step %q was repeated", entry.Prompt)
			if runs[entry.Run].Status == model.StatusCompleted {
				doneBy[entry.Prompt] = entry.Run
			}
		}
	}
}

// verifyFollowUps checks that each is in its worker's trace: as a prompt, or as one that did not arrive.
func (w *workload) verifyFollowUps() {
	for id, message := range w.followUps {
		if message == "" {
			continue
		}
		steps, err := w.t.api.Steps(w.t.ctx, id, false)
		w.t.must(err)
		w.t.expect(slices.ContainsFunc(steps, func(s model.Step) bool { return strings.Contains(s.Label, message) }), "a follow-up has left no trace")
		w.followUps[id] = ""
	}
}

func (w *workload) verifyTeams(entries []standin.Entry) {
	teams, err := w.t.api.Teams(w.t.ctx, true)
	w.t.must(err)
	kept := map[string]int{}
	for _, team := range teams {
		for _, task := range team.Tasks {
			kept[task.Subject]++
			kept[task.Result]++
		}
		for _, message := range team.Messages {
			kept[message.Content]++
		}
	}
	for _, text := range w.teamTexts {
		w.t.expect(kept[text] == 1, "%s is in its team %d times", text, kept[text])
	}
	for _, entry := range entries {
		w.t.expect(entry.Tool == "" || kept[entry.Text] == 1, "what %s acknowledged is in its team %d times", entry.Tool, kept[entry.Text])
	}
}

// summary says how much was checked, and checks that it was some of everything.
func (w *workload) summary() string {
	entries := w.t.standInLog()
	total, _ := sumCalls(entries)
	completed := len(slices.DeleteFunc(slices.Clone(entries), func(e standin.Entry) bool { return e.Tool != tools.TeamComplete }))
	byTools := len(slices.DeleteFunc(entries, func(e standin.Entry) bool { return e.Tool == "" }))
	w.t.expect(min(completed, len(w.teamTexts), len(w.answered), len(w.followUps), len(w.workflows)) > 0, "some kind of work never came about")
	return fmt.Sprintf("%d runs, %d calls, %d team entries, %d answers, %d follow-ups, %d workflows",
		len(w.runs)+len(w.results), total.Calls, len(w.teamTexts)+byTools, len(w.answered), len(w.followUps), len(w.workflows))
}
