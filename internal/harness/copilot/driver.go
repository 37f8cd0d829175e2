package copilot

import (
	"context"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/acp"
	"covey/internal/model"
)

const title = "Copilot CLI"

var _ harness.Driver = (*Harness)(nil)

func (h *Harness) agent() acp.Agent {
	return acp.Agent{
		Harness:        h,
		Title:          title,
		Launch:         launch,
		StopsAtRefusal: true,
		// Over ACP it gives only an estimate before each call, and the session's sum after each turn.
		Historian: h,
		Transcript: func(spec harness.Spec, sessionID string) string {
			return filepath.Join(sessionsFolder(spec.Env), sessionID, eventsFile)
		},
		Interpret:   interpret,
		IsNotice:    isNotice,
		ExplainTurn: explainTurn,
	}
}

// Check implements harness.Driver.
func (h *Harness) Check(ctx context.Context, spec harness.Spec) error {
	return h.agent().Check(ctx, spec)
}

// Run implements harness.Driver, with a `copilot --acp` process.
func (h *Harness) Run(ctx context.Context, spec harness.Spec, commands <-chan harness.Command, emit func(harness.Event)) error {
	return h.agent().Run(ctx, spec, commands, emit)
}

// interpret names the one tool that runs commands, which ACP gives only a kind. It has no argument for a folder.
func interpret(call acp.ToolCall, dir string) (tool string, input *model.ToolInput) {
	tool, input = acp.Interpret(call, dir)
	if input.Command != "" {
		return shellTool, harness.ShellInput(input.Command, dir)
	}
	return tool, input
}

// isNotice may mistake a piece of a reply for one. The transcript's whole reply mends that at the turn's end.
func isNotice(chunk string) bool {
	return slices.ContainsFunc([]string{"Info: ", "Warning: ", "Error: "}, func(prefix string) bool { return strings.HasPrefix(chunk, prefix) })
}

func explainTurn(_ harness.Spec, reason string) *harness.Fault {
	status, said := statusOf(reason), strings.ToLower(reason)
	namesQuota := strings.Contains(said, "quota") || strings.Contains(said, "usage limit")
	if status == http.StatusPaymentRequired || status == http.StatusTooManyRequests && namesQuota {
		return harness.QuotaFault(reason, time.Time{})
	}
	return harness.Faultf(harness.CauseOfStatus(status), "%s failed: %s", title, reason)
}
