package machine

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"covey/internal/model"
	"covey/internal/remote/fleet/batch"
	"covey/internal/text"
)

const (
	// shortestSecret keeps values such as 1 and true from garbling every text.
	shortestSecret = 8
	lineLength     = 500
	// mostItems bounds a list, such as that of warnings.
	mostItems = 20
)

var urlCredentials = regexp.MustCompile(`://[^/\s]*@`)

func withoutCredentials(s string) string { return urlCredentials.ReplaceAllString(s, "://") }

// redactor makes texts fit for Temporal's history: short, and with $NAME in place of each value of the environment.
type redactor struct {
	secrets *strings.Replacer
	// names maps each secret to what stands for it.
	names map[string]string
}

func newRedactor(env model.Env, remotes []string) redactor {
	names := map[string]string{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		names[value] = cmp.Or(names[value], "$"+name)
	}
	for _, remote := range remotes {
		if parsed, err := url.Parse(remote); err == nil {
			password, _ := parsed.User.Password()
			names[cmp.Or(password, parsed.User.Username())], names[parsed.RawQuery] = "***", "***"
		}
	}
	maps.DeleteFunc(names, func(value, _ string) bool { return len(value) < shortestSecret })
	var pairs []string
	for _, value := range slices.SortedFunc(maps.Keys(names), func(a, b string) int { return len(b) - len(a) }) { // the first match wins
		pairs = append(pairs, value, names[value])
	}
	return redactor{strings.NewReplacer(pairs...), names}
}

func (r redactor) whole(s string) string {
	return r.cutSecret(r.secrets.Replace(withoutCredentials(s)))
}

// cutSecret redacts the start of a secret that ends a text which the daemon has cut short, such as an ask's summary.
func (r redactor) cutSecret(s string) string {
	kept, wasCut := strings.CutSuffix(s, "…")
	if !wasCut {
		return s
	}
	longest := shortestSecret - 1
	for value, name := range r.names {
		for length := min(len(value), len(kept)); length > longest; length-- {
			if before, ok := strings.CutSuffix(kept, value[:length]); ok {
				s, longest = before+name+"…", length
			}
		}
	}
	return s
}

func (r redactor) line(s string) string { return text.Line(r.whole(s), lineLength) }
func (r redactor) head(s string) string { return text.Head(r.whole(s), batch.MaxResult) }

func (r redactor) tail(s string) string {
	s = r.whole(s)
	return strings.ToValidUTF8(s[max(len(s)-batch.MaxResult, 0):], "")
}

func (r redactor) lines(all []string) (lines []string) {
	for _, s := range all[:min(len(all), mostItems)] {
		lines = append(lines, r.line(s))
	}
	return lines
}

func (r redactor) result(result batch.Result) batch.Result {
	result.Reason, result.Reply, result.Warnings = r.line(result.Reason), r.head(result.Reply), r.lines(result.Warnings)
	if result.Check != nil {
		check := *result.Check
		check.Command, check.Output, check.Failure, check.Touched = r.head(check.Command), r.tail(check.Output), r.line(check.Failure), r.lines(check.Touched)
		result.Check = &check
	}
	return result
}

func (r redactor) ask(ask model.Ask) model.Ask {
	input := *cmp.Or(ask.Input, new(model.ToolInput))
	if !r.passes(input) { // its other fields are whole or absent
		input = model.ToolInput{Kind: input.Kind, Elsewhere: r.line(input.Elsewhere), Caveats: r.lines(input.Caveats)}
		ask.Input = &input
	}
	if len(r.whole(ask.Detail)) > batch.MaxResult {
		input.Caveats = append(slices.Clip(input.Caveats), "cut short: only its machine shows all of it")
		ask.Input = &input
	}
	if !r.passes(ask.Ruling) {
		ask.Ruling = nil
	}
	ask.Summary, ask.Detail, ask.Questions = r.line(ask.Summary), r.head(ask.Detail), slices.Clone(ask.Questions)
	for i, question := range ask.Questions {
		question.Text, question.Options = r.head(question.Text), slices.Clone(question.Options)
		for j, option := range question.Options {
			question.Options[j] = model.Option{Label: r.line(option.Label), Description: r.line(option.Description)}
		}
		ask.Questions[i] = question
	}
	return ask
}

// passes reports whether some plain data is short, and has nothing to redact.
func (r redactor) passes(value any) bool {
	data, _ := json.Marshal(value)
	for tokens := json.NewDecoder(strings.NewReader(string(data))); ; {
		token, err := tokens.Token()
		if err != nil {
			return len(data) <= batch.MaxResult
		}
		if s, ok := token.(string); ok && r.whole(s) != s {
			return false
		}
	}
}
