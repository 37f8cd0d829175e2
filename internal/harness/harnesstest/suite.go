// Package harnesstest is the behaviour that every harness.Driver shows on its
// real harness, as one suite, and the means to write further such tests.
//
// A test binary that uses it calls Main in TestMain.
package harnesstest

import (
	"io"
	"path/filepath"
	"testing"

	"go.uber.org/goleak"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/keeper"
)

// Main runs a harness's tests, and fails if they leave a goroutine behind.
func Main(m *testing.M) {
	keeper.KeepIfAsked()
	goleak.VerifyTestMain(m)
}

// dialect is what the suite must know of a harness.
type dialect struct {
	// settingsFile, under HOME, gets the user's settings: they allow "touch
	// allowed", deny "touch denied", and have no rule for any other call.
	settingsFile, settings string
	// otherModel is a model that is not the default, and servedAs its name in the API.
	otherModel, servedAs string
	unknownModel         string

	// namesCallsLate says that a model call has no id until it is over.
	namesCallsLate bool

	// overACP marks what the protocol lacks: questions, words with a refusal, and a gate before a model call.
	overACP bool
	// stopsAtRefusal says that the driver must prompt the harness to go on after a refusal.
	stopsAtRefusal bool
	// dropsErrorDetails says that it passes on neither the time of a quota's reset nor the API's words on a bad key.
	dropsErrorDetails bool

	// questionTool takes multipleKey to allow several answers. Both are empty if no question can.
	questionTool, multipleKey string

	// replaceTool changes a file, if the tool that writes one only creates it.
	replaceTool string

	// readTool is empty if the harness takes no list of tools.
	readTool                                    string
	spawnTools, editTools, shellTools, webTools []string
}

var dialects = map[rig.Harness]dialect{
	rig.Claude: {
		settingsFile: ".claude/settings.json",
		settings:     `{"permissions": {"defaultMode": "acceptEdits", "allow": ["Bash(touch allowed)"], "deny": ["Bash(touch denied)"]}}`,
		otherModel:   "claude-haiku-4-5", servedAs: "claude-haiku-4-5",
		unknownModel: "no-such-model",
		questionTool: "AskUserQuestion", multipleKey: "multiSelect",
		readTool:   "Read",
		spawnTools: []string{"Agent", "Task", "Workflow", "Skill", "SendMessage", "ListAgents", "CronCreate", "ScheduleWakeup"},
		editTools:  []string{"Edit", "Write", "NotebookEdit"},
		shellTools: []string{"Bash", "Monitor"},
		webTools:   []string{"WebFetch", "WebSearch"},
	},
	rig.OpenCode: {
		settingsFile: ".config/opencode/opencode.jsonc",
		settings:     `{"permission": {"bash": {"touch allowed": "allow", "touch denied": "deny"}}}`,
		otherModel:   rig.OpenCodeSmallModel, servedAs: "small",
		unknownModel: "scripted/no-such-model",
		questionTool: "question", multipleKey: "multiple",
		readTool:   "read",
		spawnTools: []string{"task"},
		editTools:  []string{"edit", "write", "apply_patch"},
		shellTools: []string{"bash"},
		webTools:   []string{"webfetch", "websearch"},
	},
	rig.OpenCode2: {
		settingsFile: ".config/opencode/opencode.jsonc",
		settings: `{"permissions": [
			{"action": "shell", "resource": "touch allowed", "effect": "allow"},
			{"action": "shell", "resource": "touch denied", "effect": "deny"}]}`,
		otherModel: rig.OpenCodeSmallModel, servedAs: "small",
		unknownModel: "scripted/no-such-model",
		questionTool: "question", multipleKey: "multiple",
		readTool:   "read",
		spawnTools: []string{"subagent", "execute", "opencode_session_move", "opencode_worktree_create", "opencode_worktree_remove"},
		editTools:  []string{"edit", "write", "patch"},
		shellTools: []string{"shell"},
		webTools:   []string{"webfetch", "websearch"},
	},
	rig.Gemini: {
		settingsFile: ".gemini/policies/own.toml",
		settings: `rule = [
			{toolName = "run_shell_command", commandPrefix = "touch allowed", decision = "allow", priority = 999},
			{toolName = "run_shell_command", commandPrefix = "touch denied", decision = "deny", priority = 100}]`,
		otherModel: "gemini-2.5-flash-lite", servedAs: "gemini-2.5-flash-lite",
		unknownModel:   "no-such-model",
		namesCallsLate: true,
		overACP:        true,
		spawnTools:     []string{"invoke_agent", "enter_plan_mode"},
		editTools:      []string{"write_file", "replace"},
		shellTools:     []string{"run_shell_command"},
		webTools:       []string{"web_fetch", "google_web_search"},
	},
	rig.Copilot: {
		settingsFile: ".copilot/hooks/own.json",
		settings: `{"version": 1, "hooks": {"preToolUse": [{"type": "command", "bash":
			"case $(cat) in *'touch allowed'*) d=allow;; *'touch denied'*) d=deny;; *) exit;; esac; echo '{\"permissionDecision\": \"'$d'\"}'"}]}}`,
		otherModel: scripted.SmallModel, servedAs: scripted.SmallModel,
		unknownModel:   "no-such-model",
		namesCallsLate: true,
		overACP:        true,
		stopsAtRefusal: true, dropsErrorDetails: true,
		replaceTool: "edit",
		readTool:    "view",
		spawnTools:  []string{"task", "read_agent", "write_agent", "list_agents"},
		editTools:   []string{"create", "edit", "apply_patch"},
		shellTools:  []string{"bash", "read_bash", "stop_bash"},
		webTools:    []string{"web_fetch", "web_search"},
	},
	rig.Codex: {
		settingsFile: ".codex/rules/default.rules",
		settings: `prefix_rule(pattern = ["touch", "allowed"], decision = "allow")
prefix_rule(pattern = ["touch", "denied"], decision = "forbidden")`,
		otherModel: "gpt-6-luna", servedAs: "gpt-6-luna",
		unknownModel:   "no-such-model",
		namesCallsLate: true,
		spawnTools:     []string{"collaboration.spawn_agent", "multi_agent_v1.spawn_agent", "create_goal", "goals.*"},
		// Its tool for edits cannot be withheld, so the driver refuses each call.
		shellTools: []string{"exec_command", "write_stdin"},
		webTools:   []string{"web_search", "web__run"},
	},
}

// rewrite replaces the content of a file.
func (d dialect) rewrite(path, old, content string) scripted.Turn {
	if d.replaceTool == "" {
		return scripted.Write(path, content)
	}
	return scripted.Tool(d.replaceTool, map[string]any{"path": path, "old_str": old, "new_str": content})
}

// multipleChoice asks a question that takes several answers, if the harness can.
func (d dialect) multipleChoice(text string) scripted.Turn {
	if d.questionTool == "" {
		return scripted.Question(text, "Linux", "macOS")
	}
	options := []map[string]any{{"label": "Linux", "description": "Linux"}, {"label": "macOS", "description": "macOS"}}
	question := map[string]any{"question": text, "header": "Question", "options": options, d.multipleKey: true}
	return scripted.Tool(d.questionTool, map[string]any{"questions": []any{question}})
}

// NewBench builds a machine with one harness, and a driver for its default kind.
func NewBench(t *testing.T, h rig.Harness, newDriver func(*testing.T) harness.Driver) *Bench {
	machine := rigtest.New(t, h)
	driver := newDriver(t)
	return &Bench{Machine: machine, Harness: h, Driver: driver, Kind: driver.Info().Kinds[0]}
}

// Run tests a driver. Its default kind takes the whole suite, and every other
// kind the part that depends on how its processes are arranged.
func Run(t *testing.T, h rig.Harness, newDriver func(*testing.T) harness.Driver) {
	b := NewBench(t, h, newDriver)
	s := suite{b, dialects[h]}
	b.WriteFile(filepath.Join(b.Home, s.settingsFile), s.settings)

	t.Run("follow-up", s.followUp)
	t.Run("asks", s.asks)
	if s.overACP {
		t.Run("suspend", s.suspendWithoutGate)
	} else {
		t.Run("suspend", s.suspend)
	}
	// The rest runs after a Close, as in a daemon whose successor has failed to start.
	if closer, ok := b.Driver.(io.Closer); ok {
		if err := closer.Close(); err != nil {
			t.Fatal(err)
		}
	}
	t.Run("read-only", s.readOnly)
	t.Run("faults", s.faults)
	for _, b.Kind = range b.Driver.Info().Kinds {
		if b.Kind == model.KindSubagent { // it needs a parent, which each harness's own tests make
			continue
		}
		t.Run(string(b.Kind), func(t *testing.T) {
			t.Run("work", s.work)
			t.Run("cancel", s.cancel)
		})
		if s.overACP { // every kind is a process of its own
			break
		}
	}
}

type suite struct {
	*Bench
	dialect
}
