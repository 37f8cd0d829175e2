package v1

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/model"
)

// failure is OpenCode's form of an error, in messages, events and responses.
type failure struct {
	Name string `json:"name"`
	Data struct {
		Message    string `json:"message"`
		StatusCode int    `json:"statusCode"`
		// Path and Issues describe broken settings.
		Path   string `json:"path"`
		Issues []struct {
			Path    []any  `json:"path"`
			Message string `json:"message"`
		} `json:"issues"`
	} `json:"data"`
}

func (f failure) summary() string { return harness.QuoteError(cmp.Or(f.Data.Message, f.Name)) }

// fault sorts the error that ended a turn.
func (f failure) fault() *harness.Fault {
	switch f.Name {
	case "APIError":
		return common.APIFault(f.Data.StatusCode, f.summary())
	case "ProviderAuthError":
		return common.FaultWithFix(harness.CauseSetup, "OpenCode is not logged in: "+f.summary(), common.LoginFix)
	case "ContextOverflowError":
		return common.FaultWithFix(harness.CauseTask, "the conversation is too long for the model: "+f.summary(),
			"Split the task, or choose a model with a larger context.")
	case "ContentFilterError", "MessageOutputLengthError":
		return harness.Faultf(harness.CauseTask, "the model did not finish its reply: %s", f.summary())
	case "MessageAbortedError":
		return harness.Faultf(harness.CauseTransient, "OpenCode aborted the session")
	}
	return harness.Faultf(harness.CauseTransient, "OpenCode failed: %s", f.summary())
}

// brokenSettings describes an error in OpenCode's settings.
func (f failure) brokenSettings() *model.Error {
	problems := []string{withoutQuotedSettings(f.Data.Message)}
	for _, issue := range f.Data.Issues {
		var keys []string
		for _, key := range issue.Path {
			keys = append(keys, fmt.Sprint(key))
		}
		problems = append(problems, strings.TrimPrefix(strings.Join(keys, ".")+": "+issue.Message, ": "))
	}
	return model.Invalid("OpenCode's settings are broken: %s", cmp.Or(harness.Quote(strings.Join(problems, " ")), f.Name)).
		WithFix("Correct %s.", cmp.Or(f.Data.Path, "opencode.json"))
}

var (
	quotedSettings = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)--- JSONC Input ---.*--- End ---`)
	})
	syntaxError = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\w+ at line \d+, column \d+`)
	})
)

// withoutQuotedSettings cuts a report of bad syntax down to its first error.
// The rest quotes the settings, API keys and all.
func withoutQuotedSettings(report string) string {
	return quotedSettings().ReplaceAllStringFunc(report, syntaxError().FindString)
}
