package workflow

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"covey/internal/harness"
	"covey/internal/model"
)

// project is a fixture on real time, in a git repository. Its workers run what their prompts have between « and », and reply with its output.
type project struct {
	*fixture
	// onFeedback is what a worker runs when covey hands it a failure.
	onFeedback string
}

var scriptInPrompt = regexp.MustCompile(`«([^»]*)»`)

func newProject(t *testing.T, settings string) *project {
	t.Parallel()
	p := &project{fixture: &fixture{T: t}}
	p.open(p, settings)
	home := p.dir
	p.dir = filepath.Join(home, "project")
	p.env = p.env.With("PATH", home+":"+os.Getenv("PATH")).With("HOME", home).With("GIT_CONFIG_NOSYSTEM", "1")
	p.check(os.Mkdir(p.dir, 0o700))
	p.sh(`git config --global user.name Test; git config --global user.email test@example.com
		git init -q -b main; echo 'grep -x right answer' > test.sh; git add .; git commit -qm first`)
	return p
}

func workflowOf(steps string) string { return `{"workflows": {"w": {"steps": [` + steps + `]}}}` }

func (p *project) Run(ctx context.Context, spec harness.Spec, _ <-chan harness.Command, emit func(harness.Event)) error {
	p.mu.Lock()
	p.specs = append(p.specs, spec)
	script := p.onFeedback
	p.mu.Unlock()
	if !strings.HasPrefix(spec.Prompt, "covey:") {
		script = "echo done"
		if found := scriptInPrompt.FindStringSubmatch(spec.Prompt); found != nil {
			script = found[1]
		}
	}
	emit(harness.Event{Started: &harness.Started{SessionID: "session of " + spec.RunID}})
	out, err := p.shIn(ctx, spec.Dir, script)
	emit(harness.Event{Result: out})
	return err
}

func (p *project) shIn(ctx context.Context, dir, script string) (string, error) {
	cmd := exec.CommandContext(ctx, "sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, p.env
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (p *project) sh(script string) string {
	p.Helper()
	out, err := p.shIn(p.Context(), p.dir, script)
	if err != nil {
		p.Fatalf("%s: %v\n%s", script, err, out)
	}
	return out
}

func (p *project) prints(script, want string) {
	p.Helper()
	if got := p.sh(script); got != want {
		p.Errorf("%s prints:\n%s\nwant:\n%s", script, got, want)
	}
}

func (p *project) contains(got string, wants ...string) {
	p.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			p.Errorf("%q is not in:\n%s", want, got)
		}
	}
}

// runTo runs a workflow, by default w, which never pauses, and expects its end.
func (p *project) runTo(status model.Status, req model.WorkflowRequest) model.RunDetail {
	p.Helper()
	if req.Name == "" {
		req.Name = "w"
	}
	if req.Task == "" {
		req.Task = "T"
	}
	req.Dir, req.Env, req.Pause = p.dir, p.env, model.PauseNever
	id, err := p.Service.Run(p.Context(), req, p.settings())
	p.check(err)
	return p.await(id, status)
}

func (p *project) resumeTo(status model.Status, run model.RunDetail, check model.CheckRequest) model.RunDetail {
	p.Helper()
	p.check(p.Resume(p.Context(), run, model.ResumeRequest{Env: p.env, WorkflowTerms: model.WorkflowTerms{CheckRequest: check}}))
	return p.await(run.ID, status)
}

func (p *project) await(id string, status model.Status) model.RunDetail {
	p.Helper()
	_, _, err := p.pool.Await(p.Context(), id)
	p.check(err)
	run, err := p.store.Run(p.Context(), id)
	p.check(err)
	if run.Status != status {
		p.Fatalf("the run is %s (%s), want %s", run.Status, run.Reason, status)
	}
	return run
}

// feedback returns the turns in which covey has handed a worker a failure.
func (p *project) feedback() (turns []harness.Spec) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, spec := range p.specs {
		if strings.HasPrefix(spec.Prompt, "covey:") {
			turns = append(turns, spec)
		}
	}
	return turns
}
