package gemini

import (
	"testing"

	"covey/internal/harness/historytest"
	"covey/internal/model"
)

// The sessions in testdata/history. Their totals are those of the model that served them.
const (
	workerSession   = "1eea2655-b6c2-40e1-8237-2ed8b302fb87" // over ACP: a cancel, a refusal, an API error and a load
	terminalSession = "3cf8e872-db52-4831-94cd-bcb45f032073" // in the terminal: three subagents, /compress and a resume
	finishedChild   = "18c443f1-55e1-4abd-873d-63ccc4c50f01"
	readingChild    = "82f2d7db-cb2e-40ec-a8a1-b718903afe75"
	stoppedChild    = "9347ed13-5dc2-4a19-8463-842e87d7ff56"
)

func capturedHistory(t testing.TB) historytest.Files {
	return historytest.Load(t, "testdata/history", ".gemini/tmp")
}

func TestCapturedHistoryTotalsWhatTheModelServed(t *testing.T) {
	history := historytest.Read(t, New(), capturedHistory(t))
	want := model.Usage{Tokens: model.Tokens{Input: 219_000, CacheRead: 146_000, Output: 4_380}, Calls: 34}
	if got := history.Usage(); got != want || got.Total() != 369_380 {
		t.Errorf("usage is %+v, want %+v", got, want)
	}
	totals := map[string]int64{workerSession: 124_476, terminalSession: 172_040, finishedChild: 11_132, readingChild: 45_540, stoppedChild: 16_192}
	if len(history.Sessions) != len(totals) || len(history.Skips) > 0 {
		t.Errorf("got %d sessions and the skips %v, want %d, without the empty one", len(history.Sessions), history.Skips, len(totals))
	}
	for key, want := range totals {
		if got, cwd := history.Usage(key).Total(), history.Sessions[key].Cwd; got != want || cwd != "/home/dev/app" {
			t.Errorf("%s used %d tokens in %q, want %d", key, got, cwd, want)
		}
	}
	for key, state := range map[string]model.TurnState{finishedChild: model.TurnDone, readingChild: model.TurnDone, stoppedChild: model.TurnFailed} {
		child := history.Sessions[key]
		if child.Parent.Key != terminalSession || child.ParentStep == "" || child.Agent != "generalist" || child.Turn.State != state {
			t.Errorf("%s: parent %q, step %q, agent %q, turn %+v", key, child.Parent.Key, child.ParentStep, child.Agent, child.Turn)
		}
	}
}

func TestHistoryIsTheSameHoweverItIsSplit(t *testing.T) {
	historytest.CheckSplits(t, New(), capturedHistory(t))
}
