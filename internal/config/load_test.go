package config

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"covey/internal/model"
)

func TestDefaults(t *testing.T) {
	m := newMachine(t, nil)
	s := m.load()
	same(t, s.Limits, model.DefaultLimits)
	same(t, s.MaxProcesses, 20)
	same(t, s.Search, true)
	same(t, s.Permissions, model.PolicyAsk)
	same(t, s.Recursion, model.Recursion{Enabled: true, Mode: model.RecursionBoth})
	same(t, s.Warnings, nil)
	for name, readOnly := range map[string]bool{DefaultAgent: false, "explorer": true, "reviewer": true} {
		same(t, m.agent(name).Tools.ReadOnly(), readOnly)
	}
	_, err := s.Agent("review")
	refuses(t, err, `unknown agent "review"`, `Did you mean "reviewer"?`, "coder, explorer, lead or reviewer")
}

func TestAPointBeforeThreeZerosIsWarnedOf(t *testing.T) {
	s := newMachine(t, files{userFile: `{"limits": {"max_tokens": 20.000, "max_total_tokens": 4000.000, "max_cost": 1.500}}`}).load()
	same(t, []int64{s.Limits.MaxTokens, s.Limits.MaxTotalTokens}, []int64{20, 4000})
	if len(s.Warnings) != 1 || !strings.HasSuffix(s.Warnings[0], "limits.max_tokens is 20.000, which counts as 20. Write 20 or 20000.") {
		t.Errorf("the warnings are %q", s.Warnings)
	}
}

func TestEveryKeyReachesItsField(t *testing.T) {
	m := newMachine(t, files{userFile: `{
		"$schema": "covey.schema.json",
		"limits": {"max_workers": 2, "max_tokens": 3e5, "timeout": "1h30m", "max_total_tokens": 4000.0, "max_cost": 2.5},
		"max_processes": 7,
		"search": false,
		"notifications": {"blocked": false, "finished": true, "failed": false, "runaway": false, "quota": false, "teammate_idle": false, "task_done": false, "command": ["say"]},
		"permissions": "deny",
		"recursion": {"enabled": false, "mode": "teams"},
		"worktree": {"copy": [".env"], "setup": "npm ci", "check": "make test", "check_retries": 0, "timeout": "1m"},
		"prices": {"a": {"input": 2, "output": 0, "cache_write": 3},
		           "b": {"input": 1, "output": 2, "cache_read": 0, "cache_write_1h": 4}},
		"agents": {"lead": {
			"description": "d", "harness": "opencode", "kind": "subagent", "execution": "background",
			"model": "p/m", "prompt": "one\ntwo", "tools": {"edit": false, "shell": true, "web": false},
			"permissions": "allow", "limits": {"max_tokens": 9}, "retries": 2, "fallback": "later",
			"recursion": {"enabled": true, "max_workers": 3, "max_tokens": 8, "timeout": "10m", "allowed_agents": ["coder"]},
		}, "later": {}},
	}`})
	s := m.load()
	same(t, s.agentNames(), []string{"coder", "explorer", "later", "lead", "reviewer"})
	s.Agents = nil
	const dollar = model.Dollar
	same(t, s, &Settings{
		Notifications: Notifications{Finished: true, Command: []string{"say"}},
		Limits: model.Limits{
			MaxWorkers: 2, MaxTokens: 300_000, Timeout: model.Duration(90 * time.Minute),
			MaxTotalTokens: 4000, MaxCost: model.Dollars(2.5),
		},
		MaxProcesses: 7,
		Permissions:  model.PolicyDeny,
		Recursion:    model.Recursion{Mode: model.RecursionTeams},
		Worktree:     model.WorktreeSettings{Copy: []string{".env"}, Setup: "npm ci", Check: "make test", Dir: ".", Timeout: model.Duration(time.Minute)},
		Prices: map[string]model.Rates{
			"a": {Input: 2 * dollar, CacheRead: 2 * dollar, CacheWrite: 3 * dollar, CacheWrite1h: 3 * dollar},
			"b": {Input: dollar, Output: 2 * dollar, CacheWrite: dollar, CacheWrite1h: 4 * dollar},
		},
	})
	same(t, m.agent("lead"), model.Agent{
		Name: "lead", Description: "d", Source: m.path(userFile), Harness: "opencode", Kind: model.KindSubagent,
		Execution: model.ExecutionBackground, Model: "p/m", Prompt: "one\ntwo",
		Tools: model.Tools{NoEdit: true, NoWeb: true}, Permissions: model.PolicyAllow,
		Limits: model.Limits{MaxTokens: 9}, Retries: 2, Fallback: "later",
		Recursion: model.Recursion{
			Enabled: true, Mode: model.RecursionBoth, MaxWorkers: 3, MaxTokens: 8,
			Timeout: model.Duration(10 * time.Minute), AllowedAgents: []string{"coder"},
		},
	})
}

func TestLayersMergeKeyByKey(t *testing.T) {
	m := newMachine(t, files{
		userFile:    `{"limits": {"max_workers": 9, "max_tokens": 100}, "agents": {"reviewer": {"model": "haiku"}}}`,
		projectFile: `{"limits": {"max_workers": 7}}`,
	})
	same(t, m.load().Limits, model.Limits{MaxWorkers: 7, MaxTokens: 100}.Or(model.DefaultLimits))
	reviewer := m.agent("reviewer")
	if reviewer.Model != "haiku" || reviewer.Prompt != reviewerPrompt || !reviewer.Tools.ReadOnly() {
		t.Errorf("reviewer is %+v", reviewer)
	}

	t.Chdir(m.path("repo"))
	s, err := m.loader.Load(model.Env{"HOME=/nowhere", "XDG_CONFIG_HOME=" + m.path("home/.config")}, "")
	m.must(err)
	same(t, s.Limits.MaxWorkers, 9)
}

func TestTheNearestFileInTheCheckoutApplies(t *testing.T) {
	workers := func(n int) string { return fmt.Sprintf(`{"limits": {"max_workers": %d}}`, n) }
	m := newMachine(t, files{
		".covey/covey.json": workers(1), projectFile: workers(2), "repo/a/.covey/covey.json": workers(3),
		"repo/a/b/x": "", "repo/c/.covey": "a file", "repo/nested/.git/HEAD": "", "plain/x": "",
	})
	m.must(os.Symlink(m.path("repo/a/b"), m.path("link")))
	for dir, want := range map[string]int{"repo": 2, "repo/a/b": 3, "link": 3, "repo/c": 2, "repo/nested": 5, "plain": 5} {
		m.dir = dir
		if got := m.load().Limits.MaxWorkers; got != want {
			t.Errorf("in %s, max_workers is %d, want %d", dir, got, want)
		}
	}
}

func TestAProjectsCommandsRunBesideItsSettings(t *testing.T) {
	m := newMachine(t, files{userFile: `{"worktree": {"check": "make"}}`, "repo/a/.covey/covey.json": `{"worktree": {"check": "npm test"}}`, "repo/a/b/x": ""})
	m.dir = "repo/a/b"
	same(t, m.load().Worktree.Dir, ".")
	m.trust()
	same(t, m.load().Worktree.Dir, "a")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for content, want := range map[string]model.Policy{
		"":                        "ask",
		" \r\n":                   "ask",
		"// nothing yet":          "ask",
		"\uFEFF/* nothing */":     "ask",
		`{"permissions":"deny",}`: "deny",
		"\uFEFF{\r\n// why\r\n\"permissions\": \"deny\"\r\n} // end": "deny",
		"\xFF\xFE{\x00}\x00": "ask",
	} {
		same(t, newMachine(t, files{userFile: content}).load().Permissions, want)
	}
}

func TestErrorsNameFileLineCauseAndFix(t *testing.T) {
	for entry, want := range map[string][]string{
		`"limit": {}`:                                                {`unknown key "limit"`, `Did you mean "limits"?`},
		`"limits": {"maxTokens": 1}`:                                 {`"limits.maxTokens"`, `Did you mean "max_tokens"?`},
		`"zzz": 1`:                                                   {"Use limits, max_processes"},
		`"$schema": ""`:                                              {`"$schema" is already set on line 2`},
		`"limits": []`:                                               {"limits must be an object, not a list"},
		`"limits": null`:                                             {"must be an object, not null"},
		`"limits": {"max_tokens": "200k"}`:                           {`must be a whole number, not "200k"`},
		`"limits": {"max_workers": 1.5}`:                             {"must be a whole number"},
		`"limits": {"max_workers": 0}`:                               {"limits.max_workers must be at least 1, not 0"},
		`"limits": {"max_tokens": -5}`:                               {"at least 1"},
		`"limits": {"max_tokens": 1e30}`:                             {"at most"},
		`"limits": {"max_cost": 1e-12}`:                              {"at least 0.000001"},
		`"limits": {"timeout": 600}`:                                 {"not 600", `"10m"`},
		`"limits": {"timeout": "0s"}`:                                {"above zero"},
		`"permissions": "alow"`:                                      {"ask, edits, allow or deny", `Did you mean "allow"?`},
		`"recursion": {"enabled": "true"}`:                           {"true or false"},
		`"recursion": {"allowed_agents": []}`:                        {"is empty"},
		`"recursion": {"allowed_agents": "a"}`:                       {"must be a list"},
		`"prices": {"m": {"input": 1}}`:                              {"needs both input and output"},
		`"prices": {"m": {"input": -1}}`:                             {"at least 0"},
		`"agents": {"-x": {}}`:                                       {"cannot be an agent's name"},
		`"agents": {"a\u001b": {}}`:                                  {`"a\x1b" cannot be`},
		`"agents": {"a": {}, "a": {}}`:                               {"already set"},
		`"agents": {"a": {"prompt": ["x"]}}`:                         {"must be text"},
		`"agents": {"a": {"harness": "claud"}}`:                      {"unknown harness", `Did you mean "claude"?`},
		`"agents": {"a": {"model": "\u0000"}}`:                       {"holds a NUL"},
		`"agents": {"a": {"kind": "thread"}}`:                        {"server, agent or subagent"},
		`"agents": {"a": {"fallback": "a"}}`:                         {"circle: a → a"},
		`"agents": {"a": {"fallback": "b"}, "b": {"fallback": "a"}}`: {"circle: b → a → b"},
		`"permissions": 'deny'`:                                      {"not valid JSON"},
		`"limits": {} "x": 1`:                                        {"not valid JSON", "missing comma"},
	} {
		t.Run(entry, func(t *testing.T) {
			m := newMachine(t, files{userFile: "{\r\n\"$schema\": \"\",\r\n" + entry + "\r\n}"})
			_, err := m.tryLoad()
			refuses(t, err, append(want, m.path(userFile)+":3: ")...)
		})
	}
}

func TestFilesThatAreNotSettings(t *testing.T) {
	for content, want := range map[string]string{
		"[]":                                ":1: the file must be an object",
		"{\n\"limits\": {\n":                ":2: not valid JSON",
		"{\n// caf\xE9\n}":                  "line 2 is not UTF-8",
		string(make([]byte, maxFileSize+1)): "larger than 1 MB",
	} {
		_, err := newMachine(t, files{projectFile: content}).tryLoad()
		refuses(t, err, projectFile, want)
	}

	m := newMachine(t, files{"repo/.covey/x": ""})
	m.must(syscall.Mkfifo(m.path(projectFile), 0o600))
	_, err := m.tryLoad()
	refuses(t, err, "not a regular file")
}

func TestProjectRoot(t *testing.T) {
	m := newMachine(t, files{
		"repo/src/x": "", "plain/x": "",
		"repo/.git/worktrees/w/commondir": "../..\n",
		"relative/.git":                   "gitdir: ../repo/.git/worktrees/w\n",
		"plain/.git/not-a-repository":     "",
		"repo/module/.git":                "gitdir: ../.git/modules/module\n",
		"bare.git/worktrees/w/commondir":  "../..\n",
		"of-bare/.git":                    "gitdir: ../bare.git/worktrees/w\n",
	})
	m.write(files{"linked/.git": "gitdir: " + m.path("repo/.git/worktrees/w") + "\n"})
	for dir, want := range map[string]string{
		"repo": "repo", "repo/src": "repo", "repo/deleted/since": "repo", "plain": "plain",
		"linked/src": "repo", "relative": "repo", "repo/module/src": "repo/module", "of-bare": "bare.git",
	} {
		same(t, ProjectRoot(m.path(dir)), m.path(want))
	}
	t.Chdir(m.path("linked"))
	same(t, ProjectRoot(""), "")
}

func BenchmarkLoad(b *testing.B) {
	contents := files{userFile: documentedExample(b), projectFile: `{"limits": {"max_workers": 2}}`}
	for i := range 10 {
		contents[fmt.Sprintf("repo/.claude/agents/a%d.md", i)] = "---\ndescription: d\ntools: Read, Grep\n---\n" + reviewerPrompt
	}
	m := newMachine(b, contents)
	for b.Loop() {
		m.load()
	}
}
