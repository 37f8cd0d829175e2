package delegate

import (
	"cmp"
	"context"
	"strings"
	"time"

	"covey/internal/model"
	"covey/internal/text"
)

const (
	// A digest has at most digestSize bytes, and entrySize of each prompt or message.
	digestSize, entrySize = 8000, 1500
	// syncTimeout is how long a start waits for the parent's latest lines to be read.
	syncTimeout = 2 * time.Second
)

// Transcripts reads what harnesses have written of their conversations.
type Transcripts interface {
	// Sync returns once the store has all that is written so far.
	Sync(ctx context.Context) error
	// Texts returns the whole text of a run's wanted steps, by id.
	Texts(ctx context.Context, runID string, wanted func(stepID string) bool) (map[string]model.StepText, error)
}

// digest tells of a run's conversation: its first prompt, and as much of its end as fits. It is empty if nothing is known.
func (s *Service) digest(ctx context.Context, run model.Run) string {
	syncCtx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	_ = s.index.Sync(syncCtx) // a digest can do without the last lines
	steps, err := s.store.Steps(ctx, run.ID)
	if err != nil {
		return ""
	}
	isMessage := map[string]bool{}
	for _, step := range steps {
		isMessage[step.ID] = step.Kind == model.StepPrompt || step.Kind == model.StepMessage
	}
	texts, _ := s.index.Texts(ctx, run.ID, func(id string) bool { return isMessage[id] }) // the labels stand in

	var entries []string
	for _, step := range steps {
		speaker := map[model.StepKind]string{model.StepPrompt: "User: ", model.StepMessage: "Assistant: ", model.StepTool: "Tool call: "}[step.Kind]
		if speaker != "" {
			entries = append(entries, speaker+text.Head(cmp.Or(texts[step.ID].Input, step.Label), entrySize))
		}
	}
	return abridge(entries)
}

func abridge(entries []string) string {
	if len(entries) == 0 {
		return ""
	}
	const heading = "For context only, this is the conversation of the session that started you. Your own task follows it."
	from, room := len(entries), digestSize-len(heading)-len(entries[0])-100
	for ; from > 1 && len(entries[from-1])+1 < room; from-- {
		room -= len(entries[from-1]) + 1
	}
	kept := []string{heading, entries[0]}
	if from > 1 {
		kept = append(kept, "("+text.Plural(from-1, "step")+" left out)")
	}
	return strings.Join(append(kept, entries[from:]...), "\n")
}
