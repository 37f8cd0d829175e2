package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"testing"

	"covey/internal/model"
)

func TestALongTraceIsWrittenAPageOfTextsAtATime(t *testing.T) {
	for size, wantPages := range map[int]int{0: 0, 3: 1, 20_000: maxTextPages} {
		var out bytes.Buffer
		var trace pagedTrace
		for i := range size {
			trace.steps = append(trace.steps, model.Step{ID: fmt.Sprint(i)})
		}
		pages := 0
		trace.readTexts = func(want func(string) bool) (map[string]model.StepText, error) {
			if pages++; pages > 1 && out.Len() == 0 {
				t.Error("a second page is read before the first is sent")
			}
			texts := map[string]model.StepText{}
			for _, step := range trace.steps {
				if want(step.ID) {
					texts[step.ID] = model.StepText{Output: "text " + step.ID}
				}
			}
			return texts, nil
		}

		var steps []model.Step
		if err := trace.writeJSON(&out); err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal(out.Bytes(), &steps); err != nil || steps == nil || len(steps) != size || pages != wantPages {
			t.Fatalf("got %d steps in %d pages (%v), want %d in %d", len(steps), pages, err, size, wantPages)
		}
		for i, step := range steps {
			if step.Text.Output != fmt.Sprint("text ", i) {
				t.Fatalf("step %d is %+v", i, step)
			}
		}
	}
}
