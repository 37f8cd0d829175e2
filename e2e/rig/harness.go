package rig

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"covey/e2e/scripted"
	"covey/internal/model"
)

// Harness is a harness in one of its major versions.
type Harness string

// Name returns the harness's name in covey, which is also that of its program.
func (h Harness) Name() string {
	if h == OpenCode2 {
		return string(OpenCode)
	}
	return string(h)
}

// The pinned harnesses.
const (
	Claude   Harness = "claude"
	OpenCode Harness = "opencode"
	// OpenCode2 takes the place of OpenCode, which is 1.x: a machine has one or the other.
	OpenCode2 Harness = "opencode2"
	Codex     Harness = "codex"
	// These two speak ACP, and only tests install them.
	Gemini  Harness = "gemini"
	Copilot Harness = "copilot"
)

var (
	// Harnesses lists each harness in the version that a new user gets. A machine can have them all.
	Harnesses = []Harness{Claude, OpenCode2, Codex}
	// Versions lists each harness in all its versions.
	Versions = []Harness{Claude, OpenCode, OpenCode2, Codex}
)

// Headless returns the arguments that run a prompt in the harness's own headless mode, with commands and subagents allowed.
func (h Harness) Headless(prompt string) []string {
	switch h {
	case Claude:
		return []string{"-p", "--permission-mode", "manual", "--allowedTools", "Bash,Agent", "--", prompt}
	case Codex: // by itself, it allows three subagents at once
		return []string{"exec", "-c", "agents.max_concurrent_threads_per_session=12", prompt}
	}
	return []string{"run", prompt}
}

var installers = map[Harness]func(*Machine) error{
	Claude:    (*Machine).installClaude,
	OpenCode:  func(m *Machine) error { return m.installOpenCode(openCodeProgram) },
	OpenCode2: (*Machine).installOpenCode2,
	Codex:     (*Machine).installCodex,
	Gemini:    (*Machine).installGemini,
	Copilot:   (*Machine).installCopilot,
}

// OpenCode's names for the scripted models. Prices are per million tokens.
const (
	// OpenCodeModel is the default: $3 for input, $15 for output and $0.30 for cache reads.
	OpenCodeModel = provider + "/" + scripted.LargeModel
	// OpenCodeSmallModel costs $1, $5 and $0.10.
	OpenCodeSmallModel = provider + "/" + scripted.SmallModel

	provider = "scripted"
	apiKey   = "not-a-key-0123456789" // Claude Code knows an approved key by its last 20 characters
)

// The native programs in npm's platform packages, with * for the platform.
const (
	claudeProgram    = "@anthropic-ai/claude-code-*/claude"
	openCodeProgram  = "opencode-*/bin/opencode"
	openCode2Program = "@opencode/cli-*/bin/opencode"
)

type object = map[string]any

func (m *Machine) installClaude() error {
	if err := m.linkPinned(string(Claude), claudeProgram); err != nil {
		return err
	}
	m.Env = append(m.Env,
		"ANTHROPIC_BASE_URL="+m.Model.URL,
		"ANTHROPIC_API_KEY="+apiKey,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"CLAUDE_CODE_MAX_RETRIES=0",
		"CLAUDE_CODE_TMPDIR="+m.Env.Get("TMPDIR"),
		"DISABLE_AUTOUPDATER=1",
	)
	// These answers skip the first-run dialogs, one of which needs the network.
	return m.writeJSON(filepath.Join(m.Home, ".claude.json"), object{
		"hasCompletedOnboarding": true,
		"customApiKeyResponses":  object{"approved": []string{apiKey}},
		"projects":               object{m.Project: object{"hasTrustDialogAccepted": true}},
	})
}

func (m *Machine) installOpenCode(program string) error {
	if err := m.linkPinned(OpenCode.Name(), program); err != nil {
		return err
	}
	// OpenCode downloads ripgrep if it finds none. Claude Code's program is ripgrep when called by that name.
	if err := m.linkPinned("rg", claudeProgram); err != nil {
		return err
	}
	for _, feature := range []string{"AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "SHARE"} {
		m.Env = m.Env.With("OPENCODE_DISABLE_"+feature, "1")
	}

	// An install that looks finished keeps OpenCode from running npm at every start.
	config := filepath.Join(m.Home, ".config", "opencode")
	if err := os.MkdirAll(filepath.Join(config, "node_modules"), 0o700); err != nil {
		return err
	}
	lock := object{"packages": object{"": object{"dependencies": object{"@opencode-ai/plugin": "*"}}}}
	if err := m.writeJSON(filepath.Join(config, "package-lock.json"), lock); err != nil {
		return err
	}
	return m.writeJSON(filepath.Join(config, "opencode.json"), openCodeConfig(m.Model.URL))
}

func openCodeConfig(modelURL string) object {
	return object{
		"model":             OpenCodeModel,
		"small_model":       OpenCodeSmallModel,
		"enabled_providers": []string{provider},
		"snapshot":          false, // saves several git commands per step
		"provider": object{provider: object{
			"npm":     "@ai-sdk/openai-compatible",
			"options": object{"baseURL": modelURL + "/v1", "apiKey": apiKey},
			"models": object{
				scripted.LargeModel: object{"cost": object{"input": 3, "output": 15, "cache_read": 0.3}},
				scripted.SmallModel: object{"cost": object{"input": 1, "output": 5, "cache_read": 0.1}},
			},
		}},
	}
}

// Releases names the folder in e2e/releases whose harnesses are run.
func Releases() string { return cmp.Or(os.Getenv("COVEY_TEST_RELEASES"), "current") }

// linkPinned puts a program of the chosen releases on the machine's PATH.
func (m *Machine) linkPinned(name, program string) error {
	return m.linkRelease(name, program, Releases(), "harnesses")
}

// linkPinnedACP is linkPinned for the programs that are downloaded apart.
func (m *Machine) linkPinnedACP(name, program string) error {
	return m.linkRelease(name, program, filepath.Join(Releases(), "acp"), "acp-harnesses")
}

func (m *Machine) linkRelease(name, program, folder, makeTarget string) error {
	root, err := sourceRoot()
	if err != nil {
		return err
	}
	platform := runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	path := filepath.Join(root, "e2e", "releases", folder, "node_modules", strings.Replace(program, "*", platform, 1))
	if _, err := os.Stat(path); err != nil {
		return &MissingError{"the pinned " + filepath.Base(program), "run `make " + makeTarget + " RELEASES=" + Releases() + "`"}
	}
	return m.Link(name, path)
}

func (m *Machine) writeJSON(path string, v object) error {
	data, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	return m.WriteFile(path, string(data))
}

// Subscription returns an environment in which Claude Code takes its made-up key for the login of a subscription.
func Subscription(env model.Env) model.Env {
	if env.Get("ANTHROPIC_API_KEY") == "" {
		return env
	}
	return env.Without("ANTHROPIC_API_KEY").With("CLAUDE_CODE_OAUTH_TOKEN", apiKey)
}
