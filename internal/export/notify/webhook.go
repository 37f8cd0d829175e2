package notify

import (
	"context"
	"slices"

	"covey/internal/config"
	"covey/internal/model"
)

// maxSingleAsks is the most asks of one flush that are each posted by themselves. More share one post.
const maxSingleAsks = 5

// postedKinds names the kinds that the webhook gets.
func postedKinds(settings config.Notifications) (names []string) {
	for _, k := range kinds {
		if k.enabled(settings) && slices.Contains(settings.Webhook.Kinds, k.name) {
			names = append(names, k.name)
		}
	}
	return names
}

// postAsks posts those of the open asks that are new, even in a tree that was blocked already.
func (n *Notifier) postAsks(ctx context.Context, open []model.Ask) {
	known := n.knownAsks
	n.knownAsks = open
	if !slices.Contains(postedKinds(n.settings), blocked.name) {
		return
	}
	var changes []Change
	for _, ask := range open {
		if slices.ContainsFunc(known, func(other model.Ask) bool { return other.ID == ask.ID }) {
			continue
		}
		if run, err := n.store.Run(ctx, ask.RunID); err == nil { // it may have been removed
			change := blocked.change(run.Run, ask.Reason())
			change.AskID, change.Host = ask.ID, ask.Host
			changes = append(changes, change)
		}
	}
	n.nameProjects(ctx, changes)
	if len(changes) > maxSingleAsks {
		n.post(changes)
		return
	}
	for _, change := range changes {
		n.post([]Change{change})
	}
}

// postChanges leaves out that a tree is blocked, which its asks have said.
func (n *Notifier) postChanges(changes []Change) {
	posted := postedKinds(n.settings)
	changes = slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return c.Kind == blocked.name || !slices.Contains(posted, c.Kind) })
	if len(changes) > 0 {
		n.post(changes)
	}
}

func (n *Notifier) post(changes []Change) {
	n.outbox.add(n.settings.Webhook, compose(changes, n.origin()))
}

// TestWebhook posts a message once, past the queue, and waits for the answer.
func (n *Notifier) TestWebhook(ctx context.Context) error {
	settings, err := n.loader.Load(n.env, "")
	if err != nil {
		return err
	}
	hook := settings.Notifications.Webhook
	if hook.URL == "" {
		return model.Invalid("no webhook is set").WithFix(`Give "notifications.webhook" a URL in your own covey.json.`)
	}
	test := Change{Kind: "test", Name: "covey", phrase: "can reach you", Detail: "This is a test. Asks will arrive here."}
	err = n.outbox.send(ctx, hook, compose([]Change{test}, n.origin()))
	n.outbox.record(err)
	if err != nil {
		return model.Conflict("the test was not posted: %v", err).WithFix(webhookFix)
	}
	return nil
}

// WebhookStatus says how posting has gone.
func (n *Notifier) WebhookStatus() model.WebhookStatus {
	status := n.outbox.currentStatus()
	status.Origin = n.origin()
	return status
}
