package cli

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"covey/internal/api/client"
	"covey/internal/model"
	"covey/internal/ui/view"
)

func (a *App) answerCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "answer ASK|RUN allow|like|deny|NUMBER|TEXT...",
		Short: "Answer an ask",
		Long: `Answer an ask, named by its id or by a run that has just one.
"allow" approves that one call. "deny" may be followed by what to tell the model.
"like" approves it, and also calls like it in the run's tree, as "covey asks" spells out.
A question takes an option's number or your own text: one argument for each question.
One that takes several options has their numbers between commas.
A watched run's dialog also takes the number of any choice that "covey asks" lists, and its error takes "dismiss".
A dialog that covey does not know takes only such a number.
A workflow's pause takes continue, retry, skip or stop.
A guard's hold takes go-on, which allows as much again, unguarded or stop.`,
		Example: `  covey answer 9c1e allow
  covey answer 9c1e deny "Use the staging database"
  covey answer 77b0 2
  covey answer 5d2f 1,3`,
		Args: argCount(2, -1),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			if err := c.Look(ctx); err != nil {
				return err
			}
			ask, err := c.Ask(ctx, args[0])
			if err != nil {
				return err
			}
			answer, err := parseAnswer(ask, args[1:])
			if err == nil {
				answer.From = model.FromCLI
				ask, err = c.Answer(ctx, ask.ID, answer)
			}
			if err != nil {
				return err
			}
			return a.report(ask, func() { a.out.print(view.Plain.Line(ask.Describe(answer) + ": " + ask.Headline())) })
		}),
	}
}

func parseAnswer(ask model.Ask, words []string) (model.Answer, error) {
	number, _ := strconv.Atoi(words[0]) // any other word is zero
	if choices := view.AnswerWords(ask); choices != nil {
		number = max(number, slices.Index(choices, words[0])+1)
		if ask.Kind == model.AskGuard {
			number = max(number, map[string]int{"allow": model.HoldGoOn, "deny": model.HoldStop}[words[0]])
		}
		if number <= 0 || len(words) > 1 {
			return model.Answer{}, invalidAnswer(ask, words)
		}
	}
	switch {
	case ask.Kind == model.AskError && words[0] == "dismiss":
		return model.Answer{}, nil
	case ask.Kind != model.AskQuestion && len(words) == 1 && number > 0:
		return model.Answer{Action: number}, nil
	case words[0] == "deny":
		return model.Answer{Message: strings.Join(words[1:], " ")}, nil
	case ask.Kind != model.AskQuestion && len(words) == 1 && words[0] == "allow":
		return model.Answer{Allow: true}, nil
	case ask.Kind == model.AskPermission && len(words) == 1 && words[0] == "like":
		return model.Answer{Allow: true, Like: true}, nil
	case ask.Kind != model.AskQuestion || words[0] == "allow":
		return model.Answer{}, invalidAnswer(ask, words)
	case len(ask.Questions) <= 1:
		words = []string{strings.Join(words, " ")}
	}
	for i := range min(len(words), len(ask.Questions)) {
		reply, err := withLabels(ask.Questions[i], words[i])
		if err != nil {
			return model.Answer{}, err
		}
		words[i] = reply
	}
	return model.Answer{Allow: true, Replies: words}, nil
}

// withLabels puts an option's label in place of its number. A question that takes several has them between commas.
func withLabels(question model.Question, reply string) (string, error) {
	numbers := []string{reply}
	if question.Multiple {
		numbers = strings.Fields(strings.ReplaceAll(reply, ",", " "))
	}
	var labels []string
	for _, number := range numbers {
		switch n, err := strconv.Atoi(number); {
		case err == nil && n >= 1 && n <= len(question.Options):
			labels = append(labels, question.Options[n-1].Label)
		case err == nil && len(number) == 1 && len(question.Options) > 0:
			return "", model.Invalid("there is no option %d", n).WithFix("Choose from 1 to %d, or answer in words.", len(question.Options))
		default:
			return reply, nil
		}
	}
	return strings.Join(labels, ", "), nil
}

func invalidAnswer(ask model.Ask, words []string) error {
	return model.Invalid("%q does not answer a %s", strings.Join(words, " "), ask.Kind).WithFix("Usage: %s", view.AnswerHint(ask))
}
