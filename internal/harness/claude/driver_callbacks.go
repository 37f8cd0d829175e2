package claude

import "covey/internal/harness"

// suspendedReason stays in the conversation, where the model reads it later.
const suspendedReason = "covey paused the work here. Nothing is wrong."

func (c *conversation) requestCallbacks() {
	if !c.hasCallbacks {
		c.hasCallbacks = true
		c.outbox = append(c.outbox, initializeRequest())
	}
}

// answerCallback lets the worker go on, unless it is to be suspended and would make another model call.
func (c *conversation) answerCallback(r request) object {
	var hook struct{ Cwd, Prompt string }
	_ = decode(r.Input, &hook) // the directory is then not known
	c.directory.latest = hook.Cwd
	if !c.suspending || r.Callback != boundaryCallback && r.Callback != promptCallback {
		return object{}
	}
	if c.suspension == nil {
		c.suspension = &harness.Suspension{}
	}
	if r.Callback == boundaryCallback {
		return object{"continue": false, "stopReason": suspendedReason}
	}
	c.suspension.Unread = append(c.suspension.Unread, hook.Prompt)
	return object{"decision": "block", "reason": suspendedReason}
}
