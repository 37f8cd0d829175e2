package config

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"

	"github.com/tailscale/hujson"
)

// WebhookFormat is the form in which a webhook takes a notification.
type WebhookFormat string

// The formats.
const (
	WebhookJSON  WebhookFormat = "json"
	WebhookNtfy  WebhookFormat = "ntfy"
	WebhookSlack WebhookFormat = "slack"
)

var formatsByHost = map[string]WebhookFormat{"ntfy.sh": WebhookNtfy, "hooks.slack.com": WebhookSlack}

// urgentKinds are what a webhook gets by default. The others would ring a phone at the end of every turn.
var urgentKinds = []string{"blocked", "runaway", "quota", "failed"}

// Webhook is where notifications are posted. The zero value is none.
type Webhook struct {
	// URL is a secret: whoever has it can post, and on ntfy read.
	URL    string
	Format WebhookFormat
	// Kinds are the keys of the notifications that it gets, as far as those are on.
	Kinds []string
}

// webhookSpec is an object, or only its URL.
func webhookSpec() spec[Webhook] {
	kind := oneOf("blocked", "runaway", "quota", "failed", "finished", "task_done", "teammate_idle")
	whole := object(
		field("url", "The address to post to. Keep it secret.", str[string](), func(w *Webhook) *string { return &w.URL }),
		field("format", "By default that of the URL's host, or else json.", oneOf(WebhookJSON, WebhookNtfy, WebhookSlack),
			func(w *Webhook) *WebhookFormat { return &w.Format }),
		field("kinds", "The notifications that it gets. By default blocked, runaway, quota and failed.", listOf(kind),
			func(w *Webhook) *[]string { return &w.Kinds }),
	)
	either := whole.schema
	either.Type = []string{"object", "string"}
	either.Required = []string{"url"}
	return spec[Webhook]{either, func(v value, into *Webhook) error {
		into.Kinds = urgentKinds
		if _, isObject := v.json.(*hujson.Object); isObject {
			return whole.decode(v, into)
		}
		return str[string]().decode(v, &into.URL)
	}}.afterDecode(completeWebhook)
}

func completeWebhook(v value, w *Webhook) error {
	w.URL = strings.TrimSpace(w.URL)
	u, err := url.Parse(w.URL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return v.invalid("%s needs a URL with a host, and https or http before it", v.key).
			WithFix(`Write it as "https://host/path", or as { "url": "https://host/path", "format": "ntfy" }.`)
	}
	w.Format = cmp.Or(w.Format, formatsByHost[strings.ToLower(u.Hostname())], WebhookJSON)
	return nil
}

var afterScheme = regexp.MustCompile(`://[^\s"]+`)

// hideURLs keeps a webhook's URL out of an error that quotes a file, wherever a slip has put it.
func hideURLs(message string) string { return afterScheme.ReplaceAllString(message, "://…") }
