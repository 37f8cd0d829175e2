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
	*trial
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
	return &workload{trial: t, followUps: map[string]string{}, results: map[string]string{}}
}

func (w *workload) name(kind string) string { return fmt.Sprintf("%s-%d", kind, w.names.Add(1)) }

func (w *workload) remember(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

// runUntil gives commands until end returns, and waits for those under way.
func (w *workload) runUntil(end func()) {
	var over atomic.Bool
	repeat := func(pause time.Duration, act func()) func() {
		return func() {
			for next := time.Now(); !over.Load(); w.sleep(5 * time.Millisecond) {
				if time.Now().After(next) {
					act()
					next = time.Now().Add(pause)
				}
			}
		}
	}
	var team string
	together(
		func() { defer over.Store(true); end() },
		repeat(400*time.Millisecond, w.fanOut),
		repeat(150*time.Millisecond, func() { team = w.joinTeam(team) }),
		repeat(time.Minute, w.conduct),
		repeat(20*time.Millisecond, w.answer),
		repeat(200*time.Millisecond, w.followUp),
	)
}

func (w *workload) fanOut() {
	name := w.name("fan")
	batch, result := acknowledged[model.Batch](w.trial, "run", "--detach", "--max-workers", "2",
		name+" a [orphan] [calls 5]", name+" b [ask] [calls 2]", name+" c")
	if result.Status == 0 {
		w.remember(func() {
			w.runs = append(w.runs, batch.ID, batch.Workers[0].ID, batch.Workers[1].ID, batch.Workers[2].ID)
		})
	}
}

// joinTeam starts a team if there is none, and else gives it a task and a message.
func (w *workload) joinTeam(id string) string {
	if id == "" {
		team, _ := acknowledged[model.Team](w.trial, "team", "run", "--detach", "--member", "coder", "--member", "coder", w.name("team")+" [plan 3]")
		for _, member := range team.Members {
			w.remember(func() { w.runs = append(w.runs, member.RunID) })
		}
		return team.ID
	}
	for _, verb := range []string{"add", "send"} {
		text := w.name(verb)
		if w.covey("team", verb, id, text).Status != 0 {
			return ""
		}
		w.remember(func() { w.teamTexts = append(w.teamTexts, text) })
	}
	return id
}

// conduct resumes the latest workflow, or starts another if that has completed.
func (w *workload) conduct() {
	if len(w.workflows) > 0 && w.covey("workflow", "resume", "--detach", w.workflows[len(w.workflows)-1]).Status != 2 {
		return
	}
	if run, result := acknowledged[model.Batch](w.trial, "workflow", "run", "--detach", "soak", w.name("flow")); result.Status == 0 {
		w.remember(func() { w.runs, w.workflows = append(w.runs, run.ID), append(w.workflows, run.ID) })
	}
}

func (w *workload) answer() {
	asks, _ := w.api.Asks(w.ctx) // the daemon may be dead
	for _, ask := range asks {
		word := "allow"
		if ask.Kind == model.AskPause {
			word = "continue"
			w.expect(!slices.ContainsFunc(w.answered, func(a model.Ask) bool { return a.RunID == ask.RunID }), "a workflow asks again what was answered: %s", ask.Summary)
		}
		if w.covey("answer", ask.ID, word).Status == 0 {
			w.remember(func() { w.answered = append(w.answered, ask) })
		}
	}
}

// followUp has a task done, and then sends its worker a message.
func (w *workload) followUp() {
	batch, result := acknowledged[model.Batch](w.trial, "run", w.name("task"))
	if result.Status != 0 {
		return
	}
	worker, message := batch.Workers[0], w.name("more")
	w.remember(func() { w.results[worker.ID] = worker.Result })
	if w.covey("send", worker.ID, message+" [await /nowhere]").Status == 0 {
		w.remember(func() { w.followUps[worker.ID] = message })
	}
}

func (w *workload) finishWorkflows() {
	for _, id := range w.workflows {
		if w.run(id).Status != model.StatusCompleted {
			w.expectSaid("resuming a workflow", w.covey("workflow", "resume", "--pause", "never", id), 0, "last")
		}
	}
}

// verify checks that nothing is lost, repeated or counted twice.
func (w *workload) verify() {
	runs, diary := w.audit(), w.diary()
	for _, id := range w.runs {
		w.expect(runs[id].ID == id, "run %s is lost", id)
	}
	for id, result := range w.results {
		w.expect(runs[id].Result == result, "the result of a worker that was sent a follow-up is lost")
	}
	for _, ask := range w.answered[w.checked:] {
		stored, err := w.api.Ask(w.ctx, ask.ID)
		w.expect(err == nil && stored.State == model.AskAnswered, "an answered ask is %s (%v)", stored.State, err)
	}
	w.checked = len(w.answered)
	w.verifyFollowUps()
	w.verifyTeams(diary)

	doneBy := map[string]string{}
	for _, entry := range diary {
		if strings.HasPrefix(entry.Prompt, "flow-") {
			w.expect(doneBy[entry.Prompt] == "", "the finished step %q was repeated", entry.Prompt)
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
		steps, err := w.api.Steps(w.ctx, id, false)
		w.must(err)
		w.expect(slices.ContainsFunc(steps, func(s model.Step) bool { return strings.Contains(s.Label, message) }), "a follow-up has left no trace")
		w.followUps[id] = ""
	}
}

func (w *workload) verifyTeams(diary []standin.Entry) {
	teams, err := w.api.Teams(w.ctx, true)
	w.must(err)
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
		w.expect(kept[text] == 1, "%s is in its team %d times", text, kept[text])
	}
	for _, entry := range diary {
		w.expect(entry.Tool == "" || kept[entry.Text] == 1, "what %s acknowledged is in its team %d times", entry.Tool, kept[entry.Text])
	}
}

// summary says how much was checked, and checks that it was some of everything.
func (w *workload) summary() string {
	diary := w.diary()
	total, _ := spent(diary)
	completed := len(slices.DeleteFunc(slices.Clone(diary), func(e standin.Entry) bool { return e.Tool != tools.TeamComplete }))
	byTools := len(slices.DeleteFunc(diary, func(e standin.Entry) bool { return e.Tool == "" }))
	w.expect(min(completed, len(w.teamTexts), len(w.answered), len(w.followUps), len(w.workflows)) > 0, "some kind of work never came about")
	return fmt.Sprintf("%d runs, %d calls, %d team entries, %d answers, %d follow-ups, %d workflows",
		len(w.runs)+len(w.results), total.Calls, len(w.teamTexts)+byTools, len(w.answered), len(w.followUps), len(w.workflows))
}
