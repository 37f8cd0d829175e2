package config

import (
	"strings"
	"testing"

	"covey/internal/model"
)

const namesScout = `{
	"recursion": {"allowed_agents": ["scout"]},
	"agents": {"%s": {"fallback": "scout"}},
	"workflows": {"%s": {"steps": [{"id": "a", "prompt": "x", "agent": "scout" /* fast */}]}}
}`

func naming(holder string) string { return strings.ReplaceAll(namesScout, "%s", holder) }

func TestABrokenReferenceFailsOnlyWhatUsesIt(t *testing.T) {
	for _, file := range []string{userFile, projectFile} {
		m := newMachine(t, files{file: naming("boss")})
		m.trust()
		s := m.load()
		same(t, s.Recursion.AllowsAgent("coder"), false)
		same(t, len(s.Warnings), 2)
		says(t, strings.Join(s.Warnings, "\n"), file+`:2: recursion.allowed_agents names the unknown agent "scout"`, file+":4: workflows.boss")
		says(t, strings.Join(m.agent("boss").Warnings, "\n"), file+":3: agents.boss.fallback")
		_, err := s.Workflow("boss")
		refuses(t, err, `step a of workflow boss names the unknown agent "scout"`, file)
		_, err = s.Workflow("build")
		m.must(err)
		m.saved(m.change("boss", changes{"recursion": changes{"allowed_agents": []any{"scout", "coder"}}}))
	}
}

func TestAProjectNeedsTrustToSupplyAnAgentThatTheUserNames(t *testing.T) {
	for file, content := range (files{projectFile: setting("agents.scout", "{}"), "repo/.claude/agents/scout.md": "---\nmodel: m\n---\n"}) {
		m := newMachine(t, files{userFile: naming("boss"), file: content})
		same(t, m.load().HasAgent("scout"), false)
		says(t, strings.Join(m.load().Warnings, "\n"), "supplies an agent that your own settings name")
		m.trust()
		same(t, m.load().HasAgent("scout"), true)
		same(t, allWarnings(m.load()), nil)
	}
}

func TestAnEditDoesNotMakeTheUsersFileNameAProjectsAgent(t *testing.T) {
	m := newMachine(t, files{projectFile: setting("agents.scout", "{}")})
	m.trust()
	_, err := m.change("coder", changes{"fallback": "scout"})
	failsAt(t, err, model.CodeInvalid, "fallback", "scout is this project's agent")
}

// withProjects has the user's scout named in the user's file, and in projects that can and cannot follow a rename.
func withProjects(t *testing.T) (*machine, Editor) {
	m := newMachine(t, files{
		userFile:                      strings.Replace(naming("boss"), `"agents": {`, `"agents": {"scout": {}, `, 1),
		projectFile:                   strings.Replace(naming("chief"), `"agents": {`, `"agents": {"scout": {"model": "m"}, `, 1),
		"untrusted/" + ProjectFile:    naming("chief"),
		"clash/" + ProjectFile:        `{"agents": {"spy": {"fallback": "scout"}}}`,
		"broken/" + ProjectFile:       `{"recursion": {"allowed_agents": ["scout"]}, "typo": 1}`,
		"own/" + ProjectFile:          naming("chief"),
		"own/.claude/agents/scout.md": "---\nmodel: m\n---\n",
	})
	m.trust()
	m.dir = "home"
	editor := m.editor()
	for _, project := range []string{"untrusted", "clash", "broken", "own", "gone"} {
		editor.Projects = append(editor.Projects, m.path(project))
	}
	return m, editor
}

func (m *machine) countByFile(places []model.AgentReference) map[string]int {
	counts := map[string]int{}
	for _, place := range places {
		counts[strings.TrimPrefix(place.File, m.root+"/")]++
	}
	return counts
}

func TestDeletingAnAgentListsWhatNamesIt(t *testing.T) {
	m, editor := withProjects(t)
	places, err := editor.References("scout")
	m.must(err)
	same(t, m.countByFile(places), map[string]int{userFile: 3, projectFile: 4, "untrusted/" + ProjectFile: 3, "clash/" + ProjectFile: 1, "broken/" + ProjectFile: 1})
	same(t, places[0], model.AgentReference{File: m.path(userFile), Line: 2, Key: "recursion.allowed_agents"})
	same(t, m.saved(editor.Delete("scout", "")).LeftBehind, places)
}

func TestARenameCarriesReferencesAlong(t *testing.T) {
	m, editor := withProjects(t)
	want := files{"own/" + ProjectFile: naming("chief")}
	for _, file := range []string{userFile, projectFile, "untrusted/" + ProjectFile} {
		want[file] = strings.ReplaceAll(m.read(file), "scout", "spy")
	}
	saved := m.saved(editor.Change("scout", model.AgentEdit{Version: m.load().Definition("scout").Version, Name: "spy"}))
	for file, content := range want {
		same(t, m.read(file), content)
	}
	trusted := map[string]bool{}
	for _, carried := range saved.Carried {
		trusted[carried.Path] = carried.Trusted
	}
	same(t, trusted, map[string]bool{m.path(projectFile): true, m.path("untrusted/" + ProjectFile): false})
	same(t, m.countByFile(saved.LeftBehind), map[string]int{"broken/" + ProjectFile: 1, "clash/" + ProjectFile: 1})
	says(t, saved.LeftBehind[0].Obstacle+saved.LeftBehind[1].Obstacle, `unknown key "typo"`, `named "spy" of its own`)
}
