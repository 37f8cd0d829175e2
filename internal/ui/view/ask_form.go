package view

import (
	"fmt"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"covey/internal/model"
)

// AskForm takes the answer to one ask from the keyboard.
type AskForm struct {
	Ask     model.Ask
	replies []string
	// ticked has the labels chosen so far for a question that takes several.
	ticked map[string]bool
	field  *Field // nil unless text is being typed
	// confirming is the number of the risky choice that a second press will make, or zero.
	confirming int
}

// Typing reports whether the form takes every key as text.
func (f *AskForm) Typing() bool { return f.field != nil }

// Takes reports whether a key is one for the form.
func (f *AskForm) Takes(key string) bool {
	return f.Typing() || len(key) == 1 && strings.ContainsAny(key, "0123456789ta") || key == "enter" && len(f.ticked) > 0
}

func (f *AskForm) question() (model.Question, bool) {
	if len(f.replies) < len(f.Ask.Questions) {
		return f.Ask.Questions[len(f.replies)], true
	}
	return model.Question{}, false
}

// Update takes in a key, and returns the answer once it is complete.
func (f *AskForm) Update(msg tea.Msg) (answer model.Answer, done bool) {
	key := KeyName(msg)
	if f.field != nil {
		return f.updateField(key, msg)
	}
	question, isQuestion := f.question()
	digit, _ := strconv.Atoi(key) // any other key is zero
	confirming := f.confirming
	f.confirming = 0
	acceptsText := f.Ask.Kind != model.AskError && AnswerWords(f.Ask) == nil && f.Ask.Kind != model.AskDialog
	switch {
	case key == "t" && acceptsText:
		f.field = NewField("")
	case key == "a" && len(f.Ask.Like()) > 0:
		return model.Answer{Allow: true, Like: true}, true
	case question.Multiple && digit >= 1 && digit <= len(question.Options):
		f.toggle(question.Options[digit-1].Label)
	case key == "enter" && len(f.ticked) > 0:
		return f.reply()
	case isQuestion && digit >= 1 && digit <= len(question.Options):
		return f.reply(question.Options[digit-1].Label)
	case isQuestion:
		return model.Answer{}, key == "0"
	case digit >= 1 && digit <= len(f.Ask.Actions):
		if f.Ask.Actions[digit-1].Risk == model.RiskHigh && confirming != digit {
			f.confirming = digit
			break
		}
		return model.Answer{Action: digit}, true
	case len(f.Ask.Actions) == 0 && acceptsText && f.Ask.Kind != model.AskQuestion && (digit == 1 || digit == 2):
		return model.Answer{Allow: digit == 1}, true
	}
	return model.Answer{}, false
}

func (f *AskForm) updateField(key string, msg tea.Msg) (answer model.Answer, done bool) {
	typed := strings.TrimSpace(f.field.Text())
	switch {
	case key == "esc":
		f.field = nil
	case key == "enter" && typed != "":
		f.field = nil
		if f.Ask.Kind == model.AskQuestion {
			return f.reply(typed)
		}
		return model.Answer{Message: typed}, true
	default:
		f.field.Update(msg)
	}
	return model.Answer{}, false
}

func (f *AskForm) toggle(label string) {
	switch {
	case f.ticked[label]:
		delete(f.ticked, label)
	case f.ticked == nil:
		f.ticked = map[string]bool{label: true}
	default:
		f.ticked[label] = true
	}
}

// reply answers the question in view with what is ticked, and with any more.
func (f *AskForm) reply(more ...string) (answer model.Answer, done bool) {
	question, _ := f.question()
	var parts []string
	for _, option := range question.Options {
		if f.ticked[option.Label] {
			parts = append(parts, option.Label)
		}
	}
	f.replies, f.ticked = append(f.replies, strings.Join(append(parts, more...), ", ")), nil
	if len(f.replies) < len(f.Ask.Questions) {
		return model.Answer{}, false
	}
	answer = model.Answer{Allow: true, Replies: f.replies}
	f.replies = nil
	return answer, true
}

// View shows the ask and its keys in at most height lines together. It says so if that is not all of the ask.
func (f *AskForm) View(width, height int) (lines, keys []string) {
	lines = append(AskText(f.Ask, width), WhyNoRule(f.Ask, width)...)
	keys = []string{Cut(Key("1", "allow")+"   "+Key("2", "deny")+"   "+Key("t", "deny, and say why"), width)}
	question, hasOptions := f.question()
	if hasOptions {
		lines = questionText(question, f.ticked, width)
	}
	switch {
	case f.field != nil:
		keys = []string{f.field.View(Bold.Paint("› "), width)}
	case f.confirming > 0:
		keys = []string{Cut(Red.Line(fmt.Sprintf("High risk. Press %d again for: %s", f.confirming, f.Ask.Actions[f.confirming-1].Label)), width)}
	case question.Multiple:
		keys = []string{Cut(Key("1-9", "tick")+"   "+Key("enter", "send")+"   "+Key("t", "type")+"   "+Key("0", "decline"), width)}
	case f.Ask.Kind == model.AskQuestion:
		keys = []string{Cut(Key("t", "type an answer")+"   "+Key("0", "decline"), width)}
	case len(f.Ask.Actions) > 0 || f.Ask.Kind == model.AskDialog:
		keys = Choices(f.Ask, width)
	}
	if f.field == nil && f.confirming == 0 {
		keys = append(keys, LikeOffer(f.Ask, "a", width)...)
	}
	if room := max(height-len(keys), 2); len(lines) > room {
		more := fmt.Sprintf(`… %d more lines: "covey asks" shows all`, len(lines)-room+1)
		lines = append(lines[:room-1], Cut(Alert.Paint(more), width))
	}
	if len(lines)+len(keys) < height {
		lines = append(lines, "")
	}
	return lines, keys
}
