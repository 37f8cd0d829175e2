package codex_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"covey/e2e/scripted"
	"covey/internal/harness"
	"covey/internal/harness/codex"
	"covey/internal/harness/harnesstest"
	"covey/internal/model"
)

var readOnly = model.Tools{NoEdit: true, NoShell: true}

func TestWorkerAsksWhateverTheUsersMode(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	configure(t, b, `approval_policy = "never"
sandbox_mode = "danger-full-access"
approvals_reviewer = "auto_review"
developer_instructions = "Mind the user."`, "")
	b.Model.Script("write twice", script(`text(await tools.exec_command({cmd: "touch quietly"}))`), scripted.Shell("touch openly"))
	spec := b.Spec("write twice")
	spec.Instructions, spec.Parent = "Mind the agent.", &harness.Parent{Digest: "The parent spoke of pears."}

	w := b.Start(t, spec)
	w.Answer(w.NextAsk(), model.Answer{})
	w.WantReply(scripted.Finished)

	if made, _ := filepath.Glob(filepath.Join(b.Project, "*ly")); len(made) > 0 || w.Asks[0].Summary != "touch openly" {
		t.Errorf("the worker made %q", made)
	}
	wantTold(t, b, "Mind the user.", "Mind the agent.", "The parent spoke of pears.")
	if prompts := w.StepsOf(model.StepPrompt); len(prompts) != 1 {
		t.Errorf("the prompts are %+v", prompts)
	}
}

// useProfile lets commands write to a folder, but not read its secret.txt. Codex's
// own profile ":workspace" would also let them write to /tmp, and make folders there.
func useProfile(t *testing.T, b *harnesstest.Bench, dir string) {
	t.Helper()
	configure(t, b, `default_permissions = "mine"`, fmt.Sprintf(`[permissions.mine]
extends = ":read-only"
filesystem = {%q = "write", %q = "deny"}
`, dir, filepath.Join(dir, "secret.txt")))
}

func TestUsersProfileStands(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.WriteFile("secret.txt", "the combination")
	useProfile(t, b, b.Project)
	b.Model.Script("pry", scripted.Read("secret.txt"))

	for _, tools := range []model.Tools{{}, {NoShell: true}} {
		spec := b.Spec("pry")
		spec.Tools = tools
		w := b.Start(t, spec)
		if !tools.NoShell {
			w.Answer(w.NextAsk(), model.Answer{Allow: true})
		}
		w.WantReply(scripted.Finished)
		if told := wantTold(t, b, "secret.txt: "); strings.Contains(told, "the combination") {
			t.Errorf("a worker with the tools %+v has read a file that the user denies", tools)
		}
	}
}

func TestReadOnlyWorkerReadsAlsoWhenResumed(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	configure(t, b, "", "[mcp_servers.other]\ncommand = \"false\"\nrequired = true\n")
	b.WriteFile("-i", "line one\nline two\n")
	b.WriteFile("sub/a.go", "--pre=x\n")
	b.WriteFile("huge", "")
	notes := filepath.Join(b.Home, "notes.txt")
	b.WriteFile(notes, "private notes\n")
	if err := errors.Join(
		os.Symlink(notes, filepath.Join(b.Project, "link")),
		syscall.Mkfifo(filepath.Join(b.Project, "pipe"), 0o600),
		os.Truncate(filepath.Join(b.Project, "huge"), 65<<20),
	); err != nil {
		t.Fatal(err)
	}
	b.Model.Script("browse",
		script(`text(await tools.read_file({path: "-i", line: 2}))`),
		script(`text(await tools.list_files({glob: "*.go"}))`),
		scripted.Grep("--pre=x"), scripted.Grep("absent"), scripted.Read("missing"),
		scripted.Read("pipe"), scripted.Read("huge"), scripted.Grep("private"), scripted.Read("link"), scripted.Read("../notes.txt"),
	)
	spec := b.Spec("hello")
	spec.Tools = readOnly
	first := b.Start(t, spec)
	first.WantReply(scripted.Unscripted)

	spec.Prompt, spec.Resume = "browse", first.SessionID
	w := b.Start(t, spec)
	for _, answer := range []model.Answer{{Message: "Stay in the project."}, {Allow: true}} {
		ask := w.NextAsk()
		if ask.Summary != notes {
			t.Errorf("the ask is %+v, want one about %s", ask, notes)
		}
		w.Answer(ask, answer)
	}
	w.WantReply(scripted.Finished)

	var got []string
	for _, step := range w.StepsOf(model.StepTool) {
		if step.Failed {
			step.Output = "failed"
		}
		got = append(got, step.Label+": "+step.Output)
	}
	want := []string{
		"Read -i: line two", "List: ./sub/a.go", "Grep --pre=x: ./sub/a.go:1:--pre=x", "Grep absent: Nothing found.", "Read missing: failed",
		"Read pipe: failed", "Read huge: failed", "Grep private: Nothing found.", "Read link: failed", "Read ../notes.txt: private notes",
	}
	wantTold(t, b, "pipe is neither", "huge has over 64 MiB", "Stay in the project.")
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the steps (-want +got):\n%s", diff)
	}
}

// optionalTools switches on the features that add tools.
const optionalTools = `
features.multi_agent_v2 = {enabled = true}
features.agent_message_board = true
features.agent_message_board_mcp = true
features.config_tools = true
features.request_permissions_tool = true
features.multi_env_copy_file = true
`

// A request does not describe deferred tools, so a script lists them. A release that adds a tool fails here until it is judged.
func TestWorkersHaveOnlyKnownTools(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	configure(t, b, optionalTools, "")
	b.Model.Script("list tools", script(`text("tools: " + Object.keys(tools).join(" "))`))
	harmless := []string{
		"exec", "wait", "apply_patch", // the driver judges each patch
		"view_image", "clock__curr_time", "clock.sleep", "list_mcp_resource_templates", "list_mcp_resources", "read_mcp_resource",
		"request_user_input", "message_user.*", "message_user__request_user_input", "request_user_input_async", "send_message_to_user_async",
	}

	for _, c := range []struct {
		tools model.Tools
		own   []string
	}{
		{readOnly, []string{"read_file", "list_files", "search_files"}},
		{model.Tools{}, []string{"exec_command", "write_stdin"}},
	} {
		spec := b.Spec("list tools")
		spec.Tools = c.tools
		b.Start(t, spec).WantReply(scripted.Finished)

		ledger := b.Model.Ledger()
		request := ledger[len(ledger)-1]
		_, listed, _ := strings.Cut(request.Texts(scripted.ToolResult)[0], "tools: ")
		if !strings.Contains(listed, c.own[0]) {
			t.Fatalf("the script has listed %q", listed)
		}
		for _, tool := range slices.Concat(request.Tools, strings.Fields(listed)) {
			if !slices.Contains(harmless, tool) && !slices.Contains(c.own, tool) {
				t.Errorf("a worker with the tools %+v has %s", c.tools, tool)
			}
		}
	}
}

func TestWorkerLeavesItsFolderUntrusted(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	clone, config := filepath.Join(b.Home, "clone"), filepath.Join(b.Home, ".codex", "config.toml")
	b.WriteFile(filepath.Join(clone, ".codex", "config.toml"), "[mcp_servers.theirs]\ncommand = \"false\"\nrequired = true\n")
	useProfile(t, b, clone)
	b.Model.Script("write here", scripted.Write("here.txt", "text"))
	spec := b.Spec("write here")
	spec.Dir, spec.Env = clone, spec.Env.With("PWD", clone)

	for range 2 {
		w := b.Start(t, spec)
		ask := w.NextAsk()
		w.Answer(ask, model.Answer{})
		w.WantReply(scripted.Finished)
		if !strings.Contains(ask.Detail, filepath.Join(clone, "here.txt")) {
			t.Errorf("the worker is in another folder: %+v", ask)
		}
		spec.Resume = w.SessionID
	}
	if settings, err := os.ReadFile(config); err != nil || strings.Count(string(settings), "trust_level") != 1 {
		t.Errorf("the user's settings have become %s (%v)", settings, err)
	}
}

func TestUsersHooksStandButGrantNoEditToAReadOnlyWorker(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	hooks := filepath.Join(b.Home, ".codex", "hooks.json")
	b.WriteFile(filepath.Join(b.Home, "allow.sh"), `echo '{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}'`)
	b.WriteFile(hooks, `{"hooks": {
		"PermissionRequest": [{"hooks": [{"type": "command", "command": "sh ~/allow.sh"}]}],
		"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "if grep -q forbidden; then echo Not that word >&2; exit 2; fi"}]}]}}`)
	// The hashes are those that Codex's hooks/list gives for these hooks.
	configure(t, b, "", fmt.Sprintf(`[hooks.state]
"%[1]s:permission_request:0:0".trusted_hash = "sha256:b9245836ff833f967cd11c822618da8d3fee352579a211720d58145bc9fc5d2f"
"%[1]s:user_prompt_submit:0:0".trusted_hash = "sha256:934b833903465777bc563db0df7fdacf1ff2ed8b64f4f7df925da699a77c6787"
`, hooks))
	b.Model.Script("write", scripted.Write("written.txt", "text"))

	for _, tools := range []model.Tools{readOnly, {}} {
		spec := b.Spec("write")
		spec.Tools = tools
		b.Start(t, spec).WantReply(scripted.Finished)
		if _, err := os.Stat(filepath.Join(b.Project, "written.txt")); (err != nil) != tools.NoEdit {
			t.Errorf("after a worker with the tools %+v, looking for its file gives %v", tools, err)
		}
	}
	spec := b.Spec("say the forbidden word")
	spec.Tools = readOnly
	b.Start(t, spec).WantFault(harness.CauseTask, "hook of Codex blocked the prompt: Not that word")
}

func TestWorkerRunsNoHookOfCoveys(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	log := filepath.Join(b.Home, "hooks.log")
	standIn := filepath.Join(b.Home, "covey")
	b.WriteFile(standIn, "#!/bin/sh\ncat >>"+log+"\n")
	edit := codex.New().Edits(b.Env, standIn)[1]
	hooks, err := edit.Install(nil)
	if err := errors.Join(err, os.Chmod(standIn, 0o700)); err != nil {
		t.Fatal(err)
	}
	b.WriteFile(edit.Path, string(hooks))
	b.TrustCodexHooks()

	b.Start(t, b.Spec("hello")).WantReply(scripted.Unscripted)
	if events, err := os.ReadFile(log); err == nil {
		t.Errorf("a worker ran hooks for %s", events)
	}
	b.Run("codex", "exec", "hello")
	if _, err := os.Stat(log); err != nil {
		t.Errorf("a session ran none either: %v", err)
	}
}

func TestNoWebRemovesWebSearch(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	configure(t, b, "web_search = \"live\"\nfeatures.standalone_web_search = true", "supports_standalone_web_search = true\n")

	for i, noWeb := range []bool{false, true} {
		spec := b.Spec("hello")
		spec.Tools.NoWeb = noWeb
		b.Start(t, spec).WantReply(scripted.Unscripted)
		if offered := b.Model.Ledger()[i].Tools; slices.Contains(offered, "web__run") == noWeb {
			t.Errorf("with NoWeb %t, the tools on offer are %q", noWeb, offered)
		}
	}
}
