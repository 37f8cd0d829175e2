package config

import (
	"strings"

	"github.com/tailscale/hujson"
)

// Notifications say which changes the user hears of, and how.
type Notifications struct {
	Blocked, Finished, Failed bool
	Runaway, Quota            bool
	TeammateIdle, TaskDone    bool
	// Command is a program and its arguments, to run in place of the desktop's.
	Command []string
	Webhook Webhook
}

// DefaultNotifications returns what holds without settings.
func DefaultNotifications() Notifications {
	return Notifications{Blocked: true, Finished: true, Failed: true, Runaway: true, Quota: true, TeammateIdle: true, TaskDone: true}
}

func notificationsSpec() spec[Notifications] {
	return object(
		field("blocked", "When a run needs a person.", boolean(), func(n *Notifications) *bool { return &n.Blocked }),
		field("runaway", "When a watched session shows the signs of a runaway, or has reached a limit of its guard.", boolean(),
			func(n *Notifications) *bool { return &n.Runaway }),
		field("quota", "When a window of a subscription reaches 80%, and 95%.", boolean(), func(n *Notifications) *bool { return &n.Quota }),
		field("finished", "When a batch or a workflow completes, or a watched session ends its turn.", boolean(),
			func(n *Notifications) *bool { return &n.Finished }),
		field("failed", "When a worker, a batch or a workflow fails.", boolean(), func(n *Notifications) *bool { return &n.Failed }),
		field("teammate_idle", "When a member of a team has nothing more to do.", boolean(), func(n *Notifications) *bool { return &n.TeammateIdle }),
		field("task_done", "When a task on a team's board is completed.", boolean(), func(n *Notifications) *bool { return &n.TaskDone }),
		field("command", "Run in place of a desktop notification: a program and its arguments, or a shell command.", commandSpec(),
			func(n *Notifications) *[]string { return &n.Command }),
		field("webhook", "Where asks and other urgent changes are posted too: a URL, or an object.", webhookSpec(),
			func(n *Notifications) *Webhook { return &n.Webhook }),
	)
}

// commandSpec is a list of arguments, or text for the shell.
func commandSpec() spec[[]string] {
	list := listOf(str[string]())
	either := list.schema
	either.Type = []string{"array", "string"}
	return spec[[]string]{either, func(v value, into *[]string) error {
		var (
			first string
			err   error
		)
		if _, isList := v.json.(*hujson.Array); isList {
			err = list.decode(v, into)
			if err == nil {
				first = (*into)[0]
			}
		} else if _, isText := v.literal('"'); isText {
			err = str[string]().decode(v, &first)
			*into = []string{"/bin/sh", "-c", first}
		}
		if err == nil && strings.TrimSpace(first) == "" {
			return v.mustBe("a command").WithFix(`Write it as ["program", "argument"] or as text for the shell, or remove the key.`)
		}
		return err
	}}
}
