package notify

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"unicode"

	"covey/internal/config"
)

func newRequest(ctx context.Context, hook config.Webhook, n Notification) (*http.Request, error) {
	switch hook.Format {
	case config.WebhookNtfy:
		return ntfyRequest(ctx, hook.URL, n)
	case config.WebhookSlack:
		return jsonRequest(ctx, hook.URL, slackMessage(n))
	default:
		return jsonRequest(ctx, hook.URL, n)
	}
}

func jsonRequest(ctx context.Context, url string, content any) (*http.Request, error) {
	body, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	return req, nil
}

// slackEscaper disarms mentions and links, such as <!channel>. Slack decodes these three entities and no other.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// slackMessage turns off markup, which would take the stars from a command, and the previews for which Slack fetches a link.
func slackMessage(n Notification) map[string]any {
	lines := strings.TrimSpace(n.Title + "\n" + n.Body + "\n" + n.URL)
	return map[string]any{"text": slackEscaper.Replace(lines), "mrkdwn": false, "unfurl_links": false, "unfurl_media": false}
}

func ntfyRequest(ctx context.Context, topicURL string, n Notification) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, topicURL, strings.NewReader(cmp.Or(n.Body, n.Title)))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "text/plain; charset=utf-8")
	req.Header.Set("Title", ntfyHeader(n.Title))
	if n.URL != "" {
		req.Header.Set("Click", n.URL)
	}
	if n.Changes[0].Kind == blocked.name {
		req.Header.Set("Priority", "high")
	}
	return req, nil
}

// ntfyHeader encodes text by RFC 2047 unless it is plain. Package mime would leave text that looks encoded, which ntfy then decodes.
func ntfyHeader(s string) string {
	if !strings.Contains(s, "=?") && !strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxASCII || unicode.IsControl(r) }) {
		return s
	}
	return "=?UTF-8?B?" + base64.StdEncoding.EncodeToString([]byte(s)) + "?="
}
