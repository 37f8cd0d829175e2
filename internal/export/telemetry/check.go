package telemetry

import (
	"fmt"
	"time"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/text"
)

const checkSubject = "traces"

// Check says whether and where a caller's trees and watched runs are sent, and the last failure.
func Check(env model.Env, settings config.Telemetry, status model.TelemetryStatus) []model.Diagnosis {
	checks := []model.Diagnosis{checkCaller(env, settings)}
	if status.Spans > 0 {
		checks[0].Finding += "; the daemon has sent " + text.Plural(status.Spans, "span")
	}
	if settings.Watched {
		to, err := resolve(nil, settings)
		check := describe("watched sessions", to, err)
		if to == nil {
			check.Level = model.DiagnosisBroken
			check.Finding = "telemetry.watched is on, and telemetry.endpoint is not set"
			check.Fix = "Set it in your covey.json: no caller's variables apply to watched sessions."
		}
		checks = append(checks, check)
	}
	if last := status.LastFailure; last != nil {
		check := model.Diagnosis{
			Subject: checkSubject, Level: model.DiagnosisLacking, Fix: `Once that is mended, "covey export RUN" sends what was lost.`,
			Finding: fmt.Sprintf("last failure, at %s: %s", last.Time.Local().Format(time.DateTime), last.Cause),
		}
		if last.Recovered {
			check.Level = model.DiagnosisFine
			check.Fix = "It has taken spans since."
		}
		checks = append(checks, check)
	}
	return checks
}

// Warnings says why a caller that asks for traces will get none.
func Warnings(env model.Env, settings config.Telemetry) []string {
	if _, err := resolve(env, settings); err != nil && disabledBy(env) == "" {
		return noTraceWarning(err)
	}
	return nil
}

func noTraceWarning(cause error) []string {
	return []string{"no trace is sent: " + model.AsError(cause).Sentences()}
}

func checkCaller(env model.Env, settings config.Telemetry) model.Diagnosis {
	if name := disabledBy(env); name != "" {
		return model.Diagnosis{Subject: checkSubject, Level: model.DiagnosisFine, Finding: "off, by " + name}
	}
	to, err := resolve(env, settings)
	return describe("trees started here", to, err)
}

func describe(what string, to *destination, err error) model.Diagnosis {
	check := model.Diagnosis{Subject: checkSubject, Level: model.DiagnosisFine}
	switch {
	case err != nil:
		problem := model.AsError(err)
		check.Level = model.DiagnosisBroken
		check.Finding = problem.Message
		check.Fix = problem.Fix
	case to == nil:
		check.Finding = "off: no collector is set"
	case to.content:
		check.Finding = fmt.Sprintf("%s go to %s (%s), with prompts and tool text", what, to, to.protocol)
	default:
		check.Finding = fmt.Sprintf("%s go to %s (%s), without prompts or tool text", what, to, to.protocol)
	}
	return check
}
