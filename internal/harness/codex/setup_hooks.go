package codex

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"covey/internal/harness"
	"covey/internal/harness/format/hookfile"
	"covey/internal/model"
	"covey/internal/sys/proc"
)

// Times of hooks, in seconds.
const (
	// endTimeout is the most that Codex allows the hook of an interruption.
	endTimeout  = 3
	hookTimeout = 5
	maxHold     = 24 * 60 * 60
	// callTimeout is not to be reached: where nothing can end a turn, a hook stops it by waiting.
	callTimeout = 365 * maxHold
)

const (
	heldMessage = `held by covey's guard: see "covey guard"`
	trustAdvice = `Codex runs covey's hooks only once you trust them, and until then no guard holds there. ` +
		`Start "codex", and trust them when it asks, or with /hooks.`
)

// gateHooks are few, since each costs a process. Codex has the user trust one again after any change to it.
var gateHooks = []hookfile.Hook{
	{Event: userPromptSubmit, Timeout: callTimeout, MaxHold: maxHold, StatusMessage: heldMessage},
	{Event: preModelRequest, Timeout: callTimeout, MaxHold: maxHold, StatusMessage: heldMessage},
	{Event: postModelRequest, Timeout: hookTimeout},
	{Event: preToolUse, Timeout: hookTimeout, Matcher: "(" + spawnTool + "|" + followUpTool + "|" + sendInputTool + ")$"},
	{Event: postToolUse, Timeout: hookTimeout},
	{Event: subagentStart, Timeout: hookTimeout},
	{Event: subagentStop, Timeout: hookTimeout},
	{Event: turnStop, Timeout: hookTimeout},
	{Event: turnInterrupt, Timeout: endTimeout},
}

var _ harness.Installer = (*Harness)(nil)

// Edits implements harness.Installer.
func (h *Harness) Edits(env model.Env, covey string) []harness.Edit {
	hooks := hookfile.Edit(Name, filepath.Join(homeOf(env), "hooks.json"), covey, gateHooks)
	hooks.Approval = trustAdvice
	hooks.CheckApproval = func(ctx context.Context) error { return checkTrust(ctx, env) }
	return []harness.Edit{h.serverEdit(env, covey), hooks}
}

// hookListing is the result of hooks/list.
type hookListing struct {
	Data []struct{ Hooks []listedHook }
}

type listedHook struct {
	Key, EventName, Command, TrustStatus, CurrentHash string
	Enabled                                           bool
}

func (l hookListing) all() (hooks []listedHook) {
	for _, folder := range l.Data {
		hooks = append(hooks, folder.Hooks...)
	}
	return hooks
}

func (h listedHook) isCoveys() bool { return hookfile.IsCoveys(Name, h.Command) }

// checkTrust asks Codex whether it would run covey's hooks.
func checkTrust(ctx context.Context, env model.Env) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	program, _ := proc.LookPath(env, Name) // without it, the call fails
	var listed hookListing
	if err := callPrivateServer(ctx, program, env, "hooks/list", fields{"cwds": []string{homeOf(env)}}, &listed); err != nil {
		return fmt.Errorf("whether they are trusted is unknown: %w", err)
	}
	hooks := slices.DeleteFunc(listed.all(), func(h listedHook) bool { return !h.isCoveys() })
	switch {
	case len(hooks) < len(gateHooks):
		return errors.New("not loaded: Codex's settings turn hooks off, or it cannot read that file")
	case slices.ContainsFunc(hooks, func(h listedHook) bool { return h.TrustStatus != "trusted" }):
		return errors.New("not trusted in Codex")
	case slices.ContainsFunc(hooks, func(h listedHook) bool { return !h.Enabled }):
		return errors.New("turned off in Codex")
	}
	return nil
}
