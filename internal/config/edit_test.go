package config

import (
	"os"
	"testing"

	"covey/internal/model"
)

type changes = map[string]any

func (m *machine) editor() Editor {
	return Editor{Loader: m.loader, Env: model.Env{"HOME=" + m.path("home")}, Dir: m.path(m.dir)}
}

func (m *machine) change(name string, c changes) (Saved, error) {
	return m.editor().Change(name, model.AgentEdit{Version: m.load().Definition(name).Version, Changes: c})
}

func (m *machine) saved(saved Saved, err error) Saved {
	m.Helper()
	m.must(err)
	return saved
}

func (m *machine) read(name string) string {
	m.Helper()
	data, err := os.ReadFile(m.path(name))
	m.must(err)
	return string(data)
}

func failsAt(t *testing.T, err error, code model.Code, field string, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one at %q", field)
	}
	problem := model.AsError(err)
	if problem.Code != code || problem.Field != field || problem.Fix == "" {
		t.Errorf("%+v is not %s at %q with a fix", *problem, code, field)
	}
	says(t, problem.Sentences(), parts...)
}

func TestEditKeepsCommentsOrderModeAndLink(t *testing.T) {
	m := newMachine(t, files{"dotfiles/covey.json": `// Mine.
{
	"agents": {
		"scout": {
			"prompt": "Look.", // keep it short
			"model": "small",
			"tools": {"edit": false},
			"retries": 1 // flaky
		},
		"boss": {"fallback": "scout", "recursion": {"allowed_agents": ["coder", "scout"]}}
	}
}
`, "home/.config/covey/other": ""})
	m.must(os.Chmod(m.path("dotfiles/covey.json"), 0o640))
	m.must(os.Symlink("../../../dotfiles/covey.json", m.path(userFile)))

	saved := m.saved(m.editor().Change("scout", model.AgentEdit{Version: m.load().Definition("scout").Version, Name: "spy", Changes: changes{
		"model": nil, "prompt": "<Look>", "tools": changes{"web": false}, "recursion": changes{"max_tokens": 2e6}, "limits": changes{"timeout": nil},
	}}))
	same(t, m.read("dotfiles/covey.json"), `// Mine.
{
	"agents": {
		"spy": {
			"prompt": "<Look>", // keep it short
			"tools": {"edit": false, "web": false},
			"retries": 1, // flaky
			"recursion": {
				"max_tokens": 2000000
			}
		},
		"boss": {"fallback": "spy", "recursion": {"allowed_agents": ["coder", "spy"]}}
	}
}
`)
	info, err := os.Stat(m.path("dotfiles/covey.json"))
	m.must(err)
	same(t, info.Mode(), 0o640)
	same(t, saved.Hash, m.load().Definition("spy").Version)
	says(t, saved.Summary, "renamed agent scout to spy", "model removed", "recursion.max_tokens = 2000000")
}

func TestEditTakesEveryFileThatLoads(t *testing.T) {
	for _, content := range []string{"", "// note", "{} // note", "{ // note\n}", "{\"agents\":{\"coder\":{ // note\n\"model\":\"x\"}}}", "\ufeff{\r\n  \"agents\": {}, // note\r\n}"} {
		m := newMachine(t, files{userFile: content})
		m.saved(m.change("coder", changes{"model": nil, "retries": 2}))
		same(t, m.agent("coder").Retries, 2)
		if content != "" {
			says(t, m.read(userFile), "// note")
		}
	}
}

func TestOverrides(t *testing.T) {
	const poet = "---\nname: poet\n---\nRhyme.\n"
	m := newMachine(t, files{"repo/.claude/agents/poet.md": poet})
	builtIn := m.agent("lead")
	same(t, m.load().Definition("lead"), model.Definition{File: m.path(userFile), Version: absentVersion, Editable: true, Overrides: true})
	_, err := m.editor().Delete("lead", "")
	failsAt(t, err, model.CodeInvalid, "", "built in")
	_, err = m.editor().Change("lead", model.AgentEdit{Version: absentVersion, Name: "boss"})
	failsAt(t, err, model.CodeInvalid, "name", "cannot be renamed")

	m.saved(m.change("lead", changes{"recursion": changes{"max_workers": 2}}))
	same(t, m.agent("lead").Recursion, model.Recursion{Enabled: true, Mode: model.RecursionBoth, MaxWorkers: 2})
	says(t, m.saved(m.editor().Delete("lead", "")).Summary, "reset agent lead")
	same(t, m.agent("lead"), builtIn)

	saved := m.saved(m.change("poet", changes{"prompt": "Scan."}))
	same(t, []any{saved.Path, saved.Trusted, m.agent("poet").Prompt}, []any{m.path(projectFile), true, "Scan."})
	same(t, m.read("repo/.claude/agents/poet.md"), poet)
}

func TestCreateAndDelete(t *testing.T) {
	m := newMachine(t, nil)
	for _, name := range []string{"coder", "", "-x", "a\nb"} {
		_, err := m.editor().Create(model.NewAgent{Name: name})
		failsAt(t, err, model.CodeInvalid, "name")
	}
	m.saved(m.editor().Create(model.NewAgent{Name: "scout"}))
	m.saved(m.editor().Create(model.NewAgent{Name: "boss", Changes: changes{"fallback": "scout"}}))
	same(t, m.agent("scout").Source, m.path(userFile))

	m.saved(m.editor().Delete("boss", ""))
	_, err := m.editor().Delete("boss", "")
	failsAt(t, err, model.CodeNotFound, "")
}

func TestRefusedEditsWriteNothing(t *testing.T) {
	const content = `{"agents": {"scout": {}}}`
	m := newMachine(t, files{userFile: "{}"})
	stale := m.load().Definition("coder").Version
	m.write(files{userFile: content})
	_, err := m.editor().Change("scout", model.AgentEdit{Version: stale, Changes: changes{"model": "x"}})
	failsAt(t, err, model.CodeConflict, "", "changed meanwhile")
	_, err = m.editor().Delete("scout", stale)
	failsAt(t, err, model.CodeConflict, "")

	for field, c := range map[string]changes{
		"recursion.max_tokens":     {"recursion": changes{"max_tokens": 0}},
		"recursion.allowed_agents": {"recursion": changes{"allowed_agents": []any{"nobody"}}},
		"limits.timeout":           {"limits": changes{"timeout": "10"}},
		"harness":                  {"harness": "cursor"},
		"fallback":                 {"fallback": "scout"},
		"promt":                    {"promt": "x"},
	} {
		_, err := m.change("scout", c)
		failsAt(t, err, model.CodeInvalid, field)
	}
	same(t, m.read(userFile), content)
}

func TestEditsAndTrust(t *testing.T) {
	m := newMachine(t, files{projectFile: `{"agents": {"scout": {"permissions": "allow"}}}`})
	recursion := changes{"recursion": changes{"enabled": true}}
	_, err := m.change("scout", recursion)
	failsAt(t, err, model.CodeRefused, "recursion.enabled", "not trusted", "covey trust")
	same(t, m.saved(m.change("scout", changes{"prompt": "Look."})).Trusted, false)

	m.trust()
	saved := m.saved(m.change("scout", recursion))
	same(t, saved.Trusted, true)
	m.loader.Trusted[saved.Path] = saved.Hash
	same(t, m.agent("scout").Recursion.Enabled, true)
}
