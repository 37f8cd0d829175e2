package ask

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"covey/internal/model"
)

const goOnWithout = "Go on without it, and say what you left undone."

// Decision is an answer, and where it came from.
type Decision struct {
	Answer model.Answer
	// By is who or what decided, such as "a person in the CLI".
	By string
	// Through is the way that the answer took to a watched run, such as "keys".
	Through string
}

// describe words the decision of an ask for the audit log.
func (d Decision) describe(a model.Ask) string {
	detail := a.Describe(d.Answer) + " by " + d.By
	if d.Through != "" {
		detail += ", through " + d.Through
	}
	detail += ": " + a.Headline()
	if !d.Answer.Allow && d.Answer.Message != "" && a.Kind != model.AskError {
		detail += fmt.Sprintf(" (message: %q)", d.Answer.Message)
	}
	return detail
}

// ByPerson makes a decision of a person's answer, if that fits the ask and the ask is open.
func ByPerson(a model.Ask, answer model.Answer) (Decision, error) {
	by := "a person"
	if name := answer.From.Name(); name != "" {
		by += " in " + name
	}
	answer, err := a.Accept(answer)
	return Decision{Answer: answer, By: by}, err
}

// ByRule decides an ask whose ruling allows or denies it.
func ByRule(a model.Ask) (decision Decision, isDecided bool) {
	switch ruling := a.Ruling; {
	case ruling == nil:
	case ruling.Finding == model.FindingAllow:
		return Decision{Answer: model.Answer{Allow: true}, By: nameRules(ruling.Rules)}, true
	case ruling.Finding == model.FindingDeny:
		denial := ruling.Rules[0]
		message := cmp.Or(denial.Message, fmt.Sprintf("The user's rule %s denies this. %s", denial, goOnWithout))
		return Decision{Answer: model.Answer{Message: message}, By: nameRules(ruling.Rules)}, true
	}
	return Decision{}, false
}

// nameRules names some rules, and where they come from.
func nameRules(rules []model.Rule) string {
	var origins []string
	for _, rule := range rules {
		if !slices.Contains(origins, rule.Origin()) {
			origins = append(origins, rule.Origin())
		}
	}
	noun := "rule"
	if len(rules) > 1 {
		noun = "rules"
	}
	return fmt.Sprintf("%s %s of %s", noun, model.NameRules(rules), strings.Join(origins, " and "))
}

// ByPolicy decides an ask by its ruling, or else by a policy, unless both leave it to a person.
func ByPolicy(a model.Ask, policy model.Policy) (decision Decision, isDecided bool) {
	if decision, isDecided := ByRule(a); isDecided {
		return decision, true
	}
	ruling := cmp.Or(a.Ruling, new(model.Ruling))
	decision.By = "policy " + string(policy)
	switch {
	case policy == model.PolicyEdits && ruling.OwnEdit:
		decision.Answer.Allow = true
	case policy == model.PolicyAsk, policy == model.PolicyEdits:
		return Decision{}, false
	case a.Kind == model.AskQuestion:
		decision.Answer.Message = "Nobody is here to answer questions. Decide for yourself, and say what you assumed."
	case policy == model.PolicyAllow && ruling.Finding == model.FindingUnsure:
		// Under this policy nobody waits to be asked.
		decision.Answer.Message = fmt.Sprintf("This is refused, since %s. If it does nothing that is denied, write it out plainly.", ruling.Reason)
	case policy == model.PolicyAllow:
		decision.Answer.Allow = true
	default:
		decision.Answer.Message = "This run may not do that. " + goOnWithout
	}
	return decision, true
}
