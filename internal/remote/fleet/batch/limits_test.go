package batch

import (
	"crypto/rand"
	"slices"
	"strings"
	"testing"

	"covey/internal/model"
)

func TestPackRefusesWhatTemporalWouldNotCarry(t *testing.T) {
	var varied []string
	for range model.MaxTasks {
		varied = append(varied, rand.Text()+rand.Text()+rand.Text()+rand.Text()+rand.Text()+rand.Text())
	}
	for want, tasks := range map[string][]string{
		"task 2 has":  {"short", strings.Repeat("<", maxPrompt/4)},
		"larger than": slices.Repeat([]string{strings.Repeat("x", maxPrompt/2)}, 300),
		"compressed":  varied,
	} {
		if _, err := Pack(tasks); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}

func TestALongAskSaysThatItIsCut(t *testing.T) {
	short := model.Ask{ID: "a", Summary: "make", Detail: "make test"}
	if got := shortened(short); got.Detail != short.Detail {
		t.Errorf("a short ask became %+v", got)
	}
	long := strings.Repeat("echo; ", maxAsk)
	for name, ask := range map[string]model.Ask{
		"command":  {ID: "a", Detail: long, Input: &model.ToolInput{Command: long}},
		"question": {ID: "a", Summary: long, Questions: []model.Question{{Text: long}}},
	} {
		if got := shortened(ask); sizeOf(got) > maxAsk || got.ID != "a" || !strings.HasPrefix(got.Detail, cutNote) {
			t.Errorf("a long %s became %d bytes: %.100s", name, sizeOf(got), got.Detail)
		}
	}
}
