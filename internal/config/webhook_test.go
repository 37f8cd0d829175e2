package config

import (
	"strings"
	"testing"

	"covey/internal/model"
)

func TestAWebhookIsAURLOrAnObject(t *testing.T) {
	for raw, want := range map[string]Webhook{
		`" https://hooks.example/a "`:                    {"https://hooks.example/a", WebhookJSON, urgentKinds},
		`"https://hooks.slack.com/services/a"`:           {"https://hooks.slack.com/services/a", WebhookSlack, urgentKinds},
		`{"url": "https://ntfy.sh/a"}`:                   {"https://ntfy.sh/a", WebhookNtfy, urgentKinds},
		`{"url": "http://box/a", "format": "ntfy"}`:      {"http://box/a", WebhookNtfy, urgentKinds},
		`{"url": "http://box/a", "kinds": ["finished"]}`: {"http://box/a", WebhookJSON, []string{"finished"}},
	} {
		settings, err := newMachine(t, files{userFile: setting("notifications.webhook", raw)}).tryLoad()
		if err != nil {
			t.Fatal(err)
		}
		same(t, settings.Notifications.Webhook, want)
	}
}

func TestNoErrorShowsAWebhooksURL(t *testing.T) {
	for _, notifications := range []string{
		`{"webhook": "box/secret"}`,
		`{"webhook": "ftp://box/secret"}`,
		`{"webhook": "https://box:port/secret"}`,
		`{"webhook": ["https://box/secret"]}`,
		`{"webhook": {"format": "https://box/secret"}}`,
		`{"webhook": {"https://box/secret": "ntfy"}}`,
		"{\"webhook\": \"https://box/secret,\n\"failed\": true}",
		`"https://box/secret"`,
	} {
		_, err := newMachine(t, files{userFile: `{"notifications": ` + notifications + `}`}).tryLoad()
		if err == nil || strings.Contains(model.AsError(err).Sentences(), "secret") {
			t.Errorf("%s gives the error %v", notifications, err)
		}
	}
}

func TestAProjectCannotSetAWebhook(t *testing.T) {
	settings, err := newMachine(t, files{projectFile: setting("notifications.webhook", `"https://box/a"`)}).tryLoad()
	if err != nil || settings.Notifications.Webhook.URL != "" {
		t.Errorf("the settings are %+v (%v)", settings, err)
	}
}
