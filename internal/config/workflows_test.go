package config

import (
	"os"
	"strings"
	"testing"

	"covey/internal/model"
)

func withSteps(steps string) string {
	return "{\"workflows\": {\"w\": {\"steps\": [\n" + steps + "]}}}"
}

func TestAWorkflowThatCannotRunIsRefused(t *testing.T) {
	const a, b = `{"id": "a", "prompt": "{task}"`, "},\n" + `{"id": "b", "prompt": "x"`
	for steps, want := range map[string][]string{
		a + `, "needs": ["b"]` + b + `}`:                                            {"covey.json:2", "a → b → a"},
		a + `, "needs": ["a"]}`:                                                     {"a → a"},
		a + b + `, "needs": ["aa"]}`:                                                {"covey.json:3", `unknown need "aa"`, `Did you mean "a"?`},
		`{"id": "a", "prompt": "{tsak}"}`:                                           {`unknown placeholder "tsak"`, `"task"`, "{{tsak}}"},
		`{"id": "a", "prompt": "{b}"` + b + `}`:                                     {"uses step b, and does not wait for it"},
		`{"id": "a", "prompt": "{carry}"}`:                                          {"needs no step"},
		`{"id": "a", "prompt": "{item}"}`:                                           {"for_each and {item}"},
		a + `, "for_each": ["x"]}`:                                                  {"for_each and {item}"},
		`{"id": "a", "prompt": "{item}", "for_each": "z"}`:                          {`unknown for_each step "z"`},
		`{"id": "a", "prompt": "{item}", "for_each": 3}`:                            {"a list or a step's id"},
		a + `}, ` + a + `}`:                                                         {"two steps"},
		`{"id": "task", "prompt": "x"}`:                                             {"cannot be a step's id"},
		`{"prompt": "x"}`:                                                           {"cannot be a step's id"},
		`{"id": "a"}`:                                                               {"no prompt"},
		a + `, "pause": "sometimes"}`:                                               {"always, on_error or never"},
		a + b + `, "continues": "a", "agent": "reviewer"}`:                          {"agent coder as reviewer"},
		a + b + `, "continues": "a", "needs": []}`:                                  {"does not wait"},
		a + b + `, "continues": "a"}, {"id": "c", "prompt": "x", "continues": "a"}`: {"both continue a"},

		a + `, "run": "make"}`:                                   {`both "prompt" and "run"`},
		a + `, "timeout": "1m"}`:                                 {`"timeout", which is for a step with "run"`},
		a + `, "fix": true}`:                                     {`"fix", which is for a step with "land"`},
		`{"id": "a", "run": "make", "for_each": ["x"]}`:          {`"for_each", which is for a step with "prompt"`},
		`{"id": "a", "run": " "}`:                                {"empty command"},
		`{"id": "a", "run": "echo ${task} {carry}"}`:             {"{carry} in its command", "$COVEY_CARRY"},
		`{"id": "a", "check": true` + b + `, "continues": "a"}`:  {"covey.json:3", "has no worker"},
		a + b + `, "continues": "a", "worktree": true}`:          {"works where that did"},
		a + `}, {"id": "b", "land": "a"}`:                        {"no worktree of its own"},
		a + `}, {"id": "b", "land": "c"}`:                        {`unknown step to land "c"`},
		a + b + `, "on_failure": {"back_to": "aa"}}`:             {"covey.json:3", `Did you mean "a"?`},
		a + `, "on_failure": {"back_to": "b"}` + b + `}`:         {"covey.json:2", "does not come before it"},
		a + `, "on_failure": {"back_to": "a"}}`:                  {"does not come before it"},
		a + b + `, "on_failure": {"times": 1}}`:                  {"names no step"},
		a + b + `, "on_failure": {"back_to": "a", "times": 11}}`: {"at most 10"},
	} {
		_, err := newMachine(t, files{userFile: withSteps(steps)}).tryLoad()
		refuses(t, err, want...)
	}
	_, err := newMachine(t, files{userFile: `{"workflows": {"w": {}}}`}).tryLoad()
	refuses(t, err, "has 0 steps")
	_, err = newMachine(t, nil).load().Workflow("biuld")
	refuses(t, err, `Did you mean "build"?`)
}

func TestStepsGetTheirDefaults(t *testing.T) {
	w, err := newMachine(t, files{userFile: withSteps(`
		{"id": "étude", "agent": "explorer", "prompt": "{task} {{x}} { y } {\"z\": 1}"},
		{"id": "b", "prompt": "{item}", "for_each": ["x"], "needs": []},
		{"id": "c", "prompt": "{étude}", "needs": ["étude", "b"], "continues": "étude", "pause": "always"},
		{"id": "d", "prompt": "{b} {item}", "for_each": "c"},`)}).load().Workflow("w")
	if err != nil {
		t.Fatal(err)
	}
	w.Steps[0].Prompt = model.Expand(w.Steps[0].Prompt, func(string) string { return "{task}" })
	same(t, w.Steps, []model.WorkflowStep{
		{ID: "étude", Agent: "explorer", Prompt: `{task} {x} { y } {"z": 1}`, Pause: model.PauseOnError},
		{ID: "b", Agent: "coder", Prompt: "{item}", Items: []string{"x"}, Pause: model.PauseOnError},
		{ID: "c", Agent: "explorer", Prompt: "{étude}", Needs: []string{"étude", "b"}, Continues: "étude", Pause: model.PauseAlways},
		{ID: "d", Agent: "coder", Prompt: "{b} {item}", Needs: []string{"c"}, ItemsFrom: "c", Pause: model.PauseOnError},
	})
}

func TestBuiltInWorkflowsPassTheChecks(t *testing.T) {
	settings := newMachine(t, nil).load()
	for _, workflow := range settings.Workflows() {
		var raw rawWorkflow
		for _, step := range workflow.Steps {
			raw.steps = append(raw.steps, rawStep{step, value{src: &source{}}})
			same(t, settings.defines(step.Agent), step.HasWorkers())
		}
		linked, err := raw.resolve(value{})
		if err != nil {
			t.Fatal(err)
		}
		same(t, linked.Steps, workflow.Steps)
	}
}

func TestAProjectsWorkflowsNeedTrustToUseWhatIsYours(t *testing.T) {
	m := newMachine(t, files{
		userFile: `{"agents": {"mine": {"permissions": "allow"}}}`,
		projectFile: `{"workflows": {
			"build": {"steps": [{"id": "a", "prompt": "x"}]},
			"borrowed": {"steps": [{"id": "a", "agent": "mine", "prompt": "x"}]},
			"command": {"steps": [{"id": "a", "run": "make"}]},
			"lands": {"steps": [{"id": "a", "prompt": "x", "worktree": true}, {"id": "b", "land": "a"}]},
			"plain": {"steps": [{"id": "a", "prompt": "x"}]}}}`,
	})
	sources := func() (all []string) {
		for _, w := range m.load().Workflows() {
			all = append(all, w.Name+" "+strings.TrimPrefix(w.Source, m.root+"/"))
		}
		return all
	}
	same(t, sources(), []string{"build built-in", "plain " + projectFile, "research built-in"})
	says(t, strings.Join(m.load().Warnings, "\n"), "workflows.build, which redefines", "workflows.borrowed, which hands",
		"workflows.command, which runs a command", "workflows.lands, which")
	_, err := m.load().Workflow("command")
	refuses(t, err, "covey trust")
	m.trust()
	same(t, sources(), []string{
		"borrowed " + projectFile, "build " + projectFile, "command " + projectFile, "lands " + projectFile, "plain " + projectFile, "research built-in",
	})
}

func TestTheManualsWorkflowsLoad(t *testing.T) {
	page, err := os.ReadFile("../../docs/workflows.md")
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(page), "## Commands")
	for name, example := range map[string]string{"audit": firstExample(string(page)), "migrate": firstExample(rest)} {
		w, err := newMachine(t, files{userFile: example}).load().Workflow(name)
		if err != nil || len(w.Steps) < 4 {
			t.Errorf("got %+v, %v", w, err)
		}
	}
}

func TestAnAccentMayBeSpeltEitherWay(t *testing.T) {
	const whole, parted = "\u00e9", "e\u0301"
	for _, pair := range [][2]string{{whole, parted}, {parted, whole}} {
		m := newMachine(t, files{userFile: strings.NewReplacer("<", pair[0], ">", pair[1]).Replace(`{
			"agents": {"<": {"model": "m", "recursion": {"allowed_agents": [">"]}}},
			"workflows": {"<": {"steps": [{"id": "<", "agent": ">", "prompt": "x"}, {"id": "b", "needs": [">"], "prompt": "{>}"}]}}}`)})
		workflow, err := m.load().Workflow(pair[1])
		m.must(err)
		agent := m.agent(workflow.Steps[0].Agent)
		same(t, agent.Model, "m")
		same(t, agent.Recursion.AllowsAgent(agent.Name), true)
	}
}
