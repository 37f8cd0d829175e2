package gemini

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/acp"
	"covey/internal/model"
)

// startTimeout allows for many workers that start at once, each at the cost of seconds.
const startTimeout = 2 * time.Minute

var _ harness.Driver = (*Harness)(nil)

func (h *Harness) agent() acp.Agent {
	return acp.Agent{
		Harness:      h,
		Title:        "Gemini CLI",
		Launch:       launch,
		StartTimeout: startTimeout,
		// Cancelled in a model call, it removes the prompt and all the work since from the chat.
		ForgetsCancelled: true,
		Historian:        h,
		Transcript:       findChat,
		// Under these names, a call that is not in the chat picks the model for each prompt.
		HidesCalls: func(model string) bool { return strings.HasPrefix(model, "auto") },
		Interpret:  interpret,
		IsNotice:   func(chunk string) bool { return strings.HasPrefix(chunk, "[MODE_UPDATE] ") },
		Explain:    explain,
	}
}

// Check implements harness.Driver.
func (h *Harness) Check(ctx context.Context, spec harness.Spec) error {
	if len(spec.Tools.Only) > 0 {
		return model.Invalid("Gemini CLI cannot hold a worker to a list of tools").
			WithFix(`Use the agent's "tools" switches for edits, the shell and the web, or another harness.`)
	}
	if len(spec.CoveyTools) > 0 && trustOf(spec) == untrusted {
		return model.Invalid("%s", lacksTools(spec)).WithFix("%s", trustFix)
	}
	return h.agent().Check(ctx, spec)
}

// Run implements harness.Driver, with a `gemini --acp` process.
func (h *Harness) Run(ctx context.Context, spec harness.Spec, commands <-chan harness.Command, emit func(harness.Event)) error {
	// covey's server gets this environment, and a lead's own workers get the server's. They must not inherit the trust that launch lends.
	spec.Env = spec.Env.With(trustVariable, spec.Env.Get(trustVariable))
	return h.agent().Run(ctx, spec, commands, emit)
}

func launch(spec harness.Spec, folder string) (acp.Launch, error) {
	// Otherwise it starts a second Node process, only to raise its memory limit.
	l := acp.Launch{Env: spec.Env.With("GEMINI_CLI_NO_RELAUNCH", "true"), SetsModel: true}
	trust := trustOf(spec)
	switch {
	case trust == trustedByOrigin:
		l.Env = l.Env.With(trustVariable, "true")
	case trust == untrusted && len(spec.CoveyTools) > 0:
		return l, harness.Faultf(harness.CauseSetup, "%s. %s", lacksTools(spec), trustFix)
	case trust == untrusted:
		l.Notes = []string{"Gemini CLI does not trust this folder, so it runs without your MCP servers and hooks"}
	}

	policy := filepath.Join(folder, "covey.toml")
	if err := os.WriteFile(policy, workerPolicy(spec), 0o600); err != nil {
		return l, err
	}
	l.Args = []string{"--acp", "--approval-mode=default"}
	// The flag displaces the user's own policies, so it names them too. Of two rules with one priority, the first wins.
	for _, path := range slices.Concat([]string{policy}, userPolicies(spec, trust)) {
		if strings.Contains(path, ",") {
			return l, harness.Faultf(harness.CauseSetup, "Gemini CLI cannot be given the policies in %s. Move them to a path without a comma.", path)
		}
		l.Args = append(l.Args, "--policy="+path)
	}
	if spec.Model != "" {
		l.Args = append(l.Args, "--model="+spec.Model)
	}
	return l, nil
}

// findChat returns the file of a session. Its name holds only the start of the id, and its folder's is not the project's path.
func findChat(spec harness.Spec, sessionID string) string {
	const idLength = 8
	suffix := "-" + sessionID[:min(len(sessionID), idLength)] + ".jsonl"
	top := projectsFolder(spec.Env)
	projects, _ := os.ReadDir(top) // it is made with the first session
	for _, project := range projects {
		folder := filepath.Join(top, project.Name(), chatsFolder)
		chats, _ := os.ReadDir(folder)
		for _, chat := range chats {
			if strings.HasPrefix(chat.Name(), chatPrefix) && strings.HasSuffix(chat.Name(), suffix) {
				return filepath.Join(folder, chat.Name())
			}
		}
	}
	return ""
}
