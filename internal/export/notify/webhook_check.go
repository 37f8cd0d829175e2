package notify

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/text"
)

const (
	webhookSubject = "webhook"
	webhookFix     = `Check "notifications.webhook" and its format in your covey.json, and run "covey doctor --test-webhook".`
)

// CheckWebhook says what the webhook gets, if there is one, and its last failure.
func CheckWebhook(settings config.Notifications, status model.WebhookStatus) []model.Diagnosis {
	if settings.Webhook.URL == "" {
		return nil
	}
	check := model.Diagnosis{Subject: webhookSubject, Level: model.DiagnosisFine}
	check.Finding = fmt.Sprintf("%s as %s; it has taken %s",
		cmp.Or(strings.Join(postedKinds(settings), ", "), "nothing"), settings.Webhook.Format, text.Plural(status.Posts, "post"))
	if status.Origin != "" {
		check.Finding += "; links lead to " + status.Origin
	} else {
		check.Fix = `Posts have a link only while the web UI is served: run "covey web".`
	}
	last := status.LastFailure
	if last == nil {
		return []model.Diagnosis{check}
	}
	failure := model.Diagnosis{
		Subject: webhookSubject, Level: model.DiagnosisLacking, Fix: webhookFix,
		Finding: fmt.Sprintf("last failure, at %s: %s", last.Time.Local().Format(time.DateTime), last.Cause),
	}
	if last.Recovered {
		failure.Level, failure.Fix = model.DiagnosisFine, "It has taken a post since."
	}
	return []model.Diagnosis{check, failure}
}

// CheckTestedWebhook is CheckWebhook with the outcome of a test.
func CheckTestedWebhook(settings config.Notifications, status model.WebhookStatus, outcome error) []model.Diagnosis {
	if outcome != nil {
		problem := model.AsError(outcome)
		return []model.Diagnosis{{Subject: webhookSubject, Level: model.DiagnosisBroken, Finding: problem.Message, Fix: problem.Fix}}
	}
	return append(CheckWebhook(settings, status), model.Diagnosis{Subject: webhookSubject, Level: model.DiagnosisFine, Finding: "the test was posted"})
}
