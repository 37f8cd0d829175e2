package ask

import "covey/internal/model"

// Decision is an answer, and where it came from.
type Decision struct {
	Answer model.Answer
	// By is who decided, such as "a person".
	By string
	// Through is the way that the answer took to a watched run, such as "keys".
	Through string
}

func (d Decision) source() string {
	if d.Through == "" {
		return d.By
	}
	return d.By + ", through " + d.Through
}

// ByPerson makes a decision of a person's answer, if that fits the ask and the ask is open.
func ByPerson(a model.Ask, answer model.Answer) (Decision, error) {
	answer, err := a.Accept(answer)
	return Decision{Answer: answer, By: "a person"}, err
}

// ByPolicy decides an ask, unless the policy leaves it to a person.
func ByPolicy(a model.Ask, policy model.Policy) (decision Decision, isDecided bool) {
	decision.By = "policy " + string(policy)
	switch {
	case policy == model.PolicyAsk:
		return Decision{}, false
	case a.Kind == model.AskQuestion:
		decision.Answer.Message = "Nobody is here to answer questions. Decide for yourself, and say what you assumed."
	case policy == model.PolicyAllow:
		decision.Answer.Allow = true
	default:
		decision.Answer.Message = "This run may not do that. Go on without it, and say what you left undone."
	}
	return decision, true
}
