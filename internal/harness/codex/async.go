package codex

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonvalue"
	"covey/internal/model"
)

// With two tools the model tells the user of a blocker, or asks a question, and
// goes on without waiting. Either yields a message whose delivery is async. Codex
// keeps no request open for it: the answer is the user's next message.

const (
	asyncQuestionTool = "request_user_input_async"
	asyncMessageTool  = "send_message_to_user_async"
	asyncDelivery     = "async"

	// asyncAskPrefix starts the id of an ask that is made of a rollout's async messages.
	asyncAskPrefix = "async/"
	// maxUnanswered and asyncBytes keep a position small.
	maxUnanswered, asyncBytes = 8, 8 << 10
	// tailBytes is how much of a live thread's rollout is searched for async messages.
	tailBytes = 2 << 20
)

// asyncMessage is a message that the model has sent to the user in mid-turn.
type asyncMessage struct {
	// Text spells out the questions too, if there are any.
	Text      string          `json:"text"`
	Questions []asyncQuestion `json:"questions,omitempty"`
}

type asyncQuestion struct {
	Title   string   `json:"title"`
	Options []string `json:"options,omitempty"`
}

// asyncAsk joins one or more messages into an ask. A message with no question takes a free reply.
func asyncAsk(id string, messages ...asyncMessage) model.Ask {
	ask := model.Ask{ID: id, Kind: model.AskQuestion}
	for _, message := range messages {
		if len(message.Questions) == 0 {
			ask.Questions = append(ask.Questions, model.Question{Text: message.Text})
		}
		for _, q := range message.Questions {
			question := model.Question{Text: q.Title}
			for _, label := range q.Options {
				question.Options = append(question.Options, model.Option{Label: label})
			}
			ask.Questions = append(ask.Questions, question)
		}
	}
	ask.Summary = harness.Label(ask.Questions[0].Text)
	return ask
}

// asyncAnswer writes an answer as a message that quotes its questions.
func asyncAnswer(questions []model.Question, answer model.Answer) string {
	var text strings.Builder
	for i, question := range questions {
		said := cmp.Or(answer.Message, "No answer.")
		if answer.Allow && i < len(answer.Replies) {
			said = answer.Replies[i]
		}
		fmt.Fprintf(&text, "> %s\n%s\n", strings.ReplaceAll(question.Text, "\n", "\n> "), said)
	}
	return text.String()
}

// resultOf puts the messages that nobody has answered before a reply, which seldom repeats them.
func resultOf(unanswered []asyncMessage, reply string) string {
	var parts []string
	for _, message := range unanswered {
		if !strings.Contains(reply, message.Text) {
			parts = append(parts, message.Text)
		}
	}
	if reply != "" {
		parts = append(parts, reply)
	}
	return strings.Join(parts, "\n\n")
}

// addAsyncMessage takes the item or the event of one. Its step is that of the tool call.
func (r *rollout) addAsyncMessage(item jsonvalue.Object, text jsonvalue.LazyText, at time.Time) {
	message := asyncMessage{Text: text.UpTo(asyncBytes)}
	if strings.TrimSpace(message.Text) == "" {
		return
	}
	if len(item.Get("questions")) <= asyncBytes { // or else the text stands for them
		for _, q := range item.Get("questions").List() {
			question := asyncQuestion{Title: q.Object().Get("title").Text().String()}
			for _, option := range q.Object().Get("options").List() {
				question.Options = append(question.Options, option.Text().String())
			}
			message.Questions = append(message.Questions, question)
		}
	}
	dropped := max(0, len(r.State.Unanswered)-maxUnanswered+1)
	r.State.Unanswered = append(r.State.Unanswered[dropped:], message)
	r.State.AskedAt = at
	r.delta.session.Result = resultOf(r.State.Unanswered, "")
}

// unansweredAsk returns the async messages with which a rollout's latest turn has ended, if any.
func unansweredAsk(path string) *model.Ask {
	tail, err := readTail(path)
	if err != nil || !bytes.Contains(tail, []byte(`"`+asyncDelivery+`"`)) {
		return nil
	}
	state := stateAtEnd(path, tail)
	if state.Turn.State != model.TurnDone || len(state.Unanswered) == 0 {
		return nil
	}
	return new(asyncAsk(asyncAskPrefix+strconv.FormatInt(state.AskedAt.UnixMilli(), 10), state.Unanswered...))
}

// stateAtEnd returns what the tail of a rollout says of its latest turn.
func stateAtEnd(path string, tail []byte) turnState {
	r := rollout{ID: parseName(path).thread, Origin: origin{InOwnPart: true}}
	for line := range bytes.Lines(tail) {
		_ = r.Add(bytes.TrimSpace(line), 0) // the first and the last may be cut
	}
	return r.State
}

func readTail(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	tail := make([]byte, min(info.Size(), tailBytes))
	_, err = io.ReadFull(io.NewSectionReader(file, info.Size()-int64(len(tail)), tailBytes), tail)
	return tail, err
}
