package model

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// AskKind is what an ask wants from a person.
type AskKind string

// The ask kinds.
const (
	AskPermission AskKind = "permission"
	AskQuestion   AskKind = "question"
	AskPlan       AskKind = "plan"
	AskDialog     AskKind = "dialog" // one that covey does not know; only the number of an action answers it
	AskPause      AskKind = "pause"  // a workflow waits after a step; it has PauseActions
	AskGuard      AskKind = "guard"  // a guard holds a session's model call; it has HoldActions
	AskError      AskKind = "error"  // a watched run's turn failed; any answer dismisses it
)

// AskState is how far an ask has come.
type AskState string

// The ask states.
const (
	AskOpen      AskState = "open"
	AskAnswered  AskState = "answered"
	AskWithdrawn AskState = "withdrawn" // the run stopped waiting
)

// Ask is a request for a person.
type Ask struct {
	ID        string     `json:"id"`
	RunID     string     `json:"run_id"`
	Kind      AskKind    `json:"kind"`
	State     AskState   `json:"state"`
	Tool      string     `json:"tool,omitempty"`
	Summary   string     `json:"summary" doc:"The command or question, on one line."`
	Detail    string     `json:"detail,omitempty" doc:"The whole command, diff or plan."`
	Input     *ToolInput `json:"input,omitempty" doc:"What the tool call acts on. An ask that is read from a screen has none."`
	Ruling    *Ruling    `json:"ruling,omitempty" doc:"What the rules make of the input."`
	Questions []Question `json:"questions,omitempty"`
	Actions   []Choice   `json:"actions,omitempty" doc:"The choices of a dialog on a screen."`
	CreatedAt time.Time  `json:"created_at"`
	Host      string     `json:"host,omitempty" doc:"That of its run."`
}

// ToolInput is what a tool call acts on, in the same terms for every harness. No field is shortened: what is not known in full is left out.
type ToolInput struct {
	Kind    ToolKind `json:"kind,omitempty" enum:"shell,edit,read,other"`
	Command string   `json:"command,omitempty" doc:"The shell command, as the model wrote it."`
	Dir     string   `json:"dir,omitempty" doc:"The absolute working directory of the call."`
	Paths   []string `json:"paths,omitempty" doc:"The absolute paths of the files or folders that the call names."`

	Elsewhere string   `json:"elsewhere,omitempty" doc:"For a person: where the call acts, if not in the run's own folder, such as 'in /tmp'."`
	Caveats   []string `json:"caveats,omitempty" doc:"For a person: what else decides its effect, such as 'runs in the background'."`
}

// TrackAsk updates a list of open asks with one that has changed, which goes to its end or leaves it.
func TrackAsk(open []Ask, changed Ask) []Ask {
	open = slices.DeleteFunc(open, func(known Ask) bool { return known.ID == changed.ID })
	if changed.State == AskOpen {
		open = append(open, changed)
	}
	return open
}

// AsksTheSame reports whether an answer to one ask would do for another.
func (a Ask) AsksTheSame(b Ask) bool {
	x, y := cmp.Or(a.Input, new(ToolInput)), cmp.Or(b.Input, new(ToolInput))
	return a.Kind == b.Kind && a.Tool == b.Tool && a.Summary == b.Summary && a.Detail == b.Detail &&
		x.Command == y.Command && x.Dir == y.Dir && slices.Equal(x.Paths, y.Paths) && slices.Equal(x.Caveats, y.Caveats) &&
		slices.EqualFunc(a.Questions, b.Questions, func(p, q Question) bool { return p.Text == q.Text })
}

// Headline is the summary with all else that decides the effect. The place comes first, where no cut can hide it.
func (a Ask) Headline() string {
	headline, input := a.Summary, cmp.Or(a.Input, new(ToolInput))
	if input.Elsewhere != "" {
		headline = input.Elsewhere + ": " + headline
	}
	if len(input.Caveats) > 0 {
		headline += " (" + strings.Join(input.Caveats, "; ") + ")"
	}
	return headline
}

// Reason is why the ask's run is blocked.
func (a Ask) Reason() string { return string(a.Kind) + ": " + a.Headline() }

// Like returns the allowances that an answer may add for the run's tree.
func (a Ask) Like() []Rule {
	if a.Ruling == nil {
		return nil
	}
	return a.Ruling.Like
}

// Stale is the error for an answer that comes too late.
func (a Ask) Stale() error {
	return Conflict("ask %s no longer waits for an answer", ShortID(a.ID)).WithFix(`"covey asks" lists those that do.`)
}

// Accept checks that an answer fits the ask, and gives a bare refusal a
// message, without which some harnesses end the turn.
func (a Ask) Accept(answer Answer) (Answer, error) {
	isBlank := func(reply string) bool { return strings.TrimSpace(reply) == "" }
	switch {
	case a.State != AskOpen:
		return answer, a.Stale()
	case answer.Like && (!answer.Allow || answer.Action != 0):
		return answer, Invalid("like goes only with allow").WithFix("Set both, and no action.")
	case answer.Like && len(a.Like()) == 0:
		return answer, Invalid("no rule could allow the like of ask %s", ShortID(a.ID)).WithFix("Answer allow or deny.")
	case answer.Action < 0 || answer.Action > len(a.Actions):
		return answer, Invalid("ask %s has no choice %d", ShortID(a.ID), answer.Action).WithFix(`"covey asks" lists its choices.`)
	case answer.Action > 0:
		return Answer{Action: answer.Action}, nil
	case a.Kind == AskDialog && len(a.Actions) == 0:
		return answer, Conflict("covey does not know this dialog, and can read no choice in it").
			WithFix(`Answer it in its own terminal; "covey open %s" goes there.`, ShortID(a.RunID))
	case a.Kind == AskDialog:
		return answer, Invalid("covey does not know this dialog, so it cannot tell which choice allows or denies").
			WithFix(`Give the number of one; "covey asks" lists them.`)
	case a.Kind == AskPause && answer.Allow:
		return Answer{Action: PauseContinue}, nil
	case a.Kind == AskPause:
		return Answer{Action: PauseStop}, nil
	case a.Kind == AskGuard && answer.Allow:
		return Answer{Action: HoldGoOn}, nil
	case a.Kind == AskGuard:
		return Answer{Action: HoldStop}, nil
	case !answer.Allow && answer.Message == "":
		return Answer{Message: "The user declined. Go on without it, and say what you left undone."}, nil
	case !answer.Allow:
		return Answer{Message: answer.Message, From: answer.From}, nil
	case a.Kind != AskQuestion && len(answer.Replies) > 0:
		return answer, Invalid("ask %s is not a question", ShortID(a.ID)).WithFix("Answer allow or deny.")
	case a.Kind == AskQuestion && (len(answer.Replies) != max(len(a.Questions), 1) || slices.ContainsFunc(answer.Replies, isBlank)):
		return answer, Invalid("ask %s needs one reply for each question, and has %d of them", ShortID(a.ID), len(a.Questions)).
			WithFix("Give an option's number or your own text for each, or deny.")
	}
	return answer, nil
}

// Question is one question of an ask.
type Question struct {
	Text     string   `json:"text"`
	Options  []Option `json:"options,omitempty"`
	Multiple bool     `json:"multiple,omitempty" doc:"Whether it takes several of its options."`
}

// Split returns the labels with which a reply starts, between commas, and the words that follow. A label may have commas too.
func (q Question) Split(reply string) (labels []string, words string) {
	for words = strings.TrimSpace(reply); ; {
		var longest, after string
		for _, option := range q.Options {
			rest, ok := strings.CutPrefix(words, option.Label)
			if rest = strings.TrimSpace(rest); ok && (rest == "" || rest[0] == ',') && len(option.Label) > len(longest) {
				longest, after = option.Label, strings.TrimPrefix(rest, ",")
			}
		}
		if longest == "" {
			return labels, words
		}
		labels, words = append(labels, longest), strings.TrimSpace(after)
	}
}

// Answers returns each answer in a reply. There is one, unless the question takes several.
func (q Question) Answers(reply string) []string {
	if !q.Multiple {
		return []string{reply}
	}
	answers, words := q.Split(reply)
	if words != "" {
		answers = append(answers, words)
	}
	return answers
}

// Option is an answer that a question suggests.
type Option struct {
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
}

// Answer is the reply to an ask.
type Answer struct {
	// Allow approves this one call, or says that Replies answer the questions.
	Allow   bool     `json:"allow" required:"false"`
	Message string   `json:"message,omitempty" doc:"What to tell the model along with a refusal."`
	Action  int      `json:"action,omitempty" doc:"In place of the rest: the number of one of the ask's actions, from 1."`
	Replies []string `json:"replies,omitempty" doc:"For each question, an option's label or free text. One that takes several has its labels between commas, and then any text."`
	Like    bool     `json:"like,omitempty" doc:"With allow: also allow the like, as the ask's ruling has it, for the run's tree."`
	// From is where a person gave it, if that is known.
	From FrontEnd `json:"-"`
}

// FrontEnd is one of covey's user interfaces.
type FrontEnd string

// The front ends.
const (
	FromCLI       FrontEnd = "cli"
	FromDashboard FrontEnd = "dashboard"
	FromWeb       FrontEnd = "web"
	FromAPI       FrontEnd = "api" // a client that does not say what it is
)

// Name is what a person calls the front end, or empty for one that is none.
func (f FrontEnd) Name() string {
	return map[FrontEnd]string{FromCLI: "the CLI", FromDashboard: "the dashboard", FromWeb: "the web UI", FromAPI: "an API client"}[f]
}

// Describe says what an accepted answer does.
func (a Ask) Describe(answer Answer) string {
	switch {
	case a.Kind == AskError:
		return "dismissed"
	case (a.Kind == AskPause || a.Kind == AskGuard) && answer.Action > 0:
		return "chose to " + a.Actions[answer.Action-1].Label
	case answer.Action > 0:
		choice := a.Actions[answer.Action-1]
		return `chose "` + choice.Label + `" (` + string(choice.Risk) + " risk)"
	case !answer.Allow:
		return "denied"
	case answer.Like:
		return "allowed (with " + NameRules(a.Like()) + " for its tree)"
	case len(answer.Replies) > 0:
		return `answered "` + strings.Join(answer.Replies, `", "`) + `"`
	}
	return "allowed"
}

// Choice is one way to answer a dialog.
type Choice struct {
	Label  string `json:"label"`
	Keys   string `json:"keys" doc:"tmux's names for the keys, between spaces."`
	Risk   Risk   `json:"risk"`
	Effect Effect `json:"effect"`
}

// Risk is how much a choice gives away.
type Risk string

// The risks.
const (
	RiskLow    Risk = "low"    // a refusal, or an answer to a question
	RiskMedium Risk = "medium" // allows this one thing
	RiskHigh   Risk = "high"   // allows always, switches a mode, or trusts
)

// Effect is what a choice does.
type Effect string

// The effects.
const (
	EffectAllow Effect = "allow" // just this once
	EffectDeny  Effect = "deny"
	EffectPick  Effect = "pick" // an option of a question, by its label
	EffectType  Effect = "type" // opens a field for an answer in words
	EffectOther Effect = "other"
)
