package cli

import (
	"encoding/json"
	"testing"
)

func TestTextStaysText(t *testing.T) {
	for cell, want := range map[string]string{"=SUM(A1)": "'=SUM(A1)", "\t@x": "'\t@x", "-1": "'-1", "a=b": "a=b"} {
		if got := spreadsheetText(cell); got != want {
			t.Errorf("%q becomes %q, want %q", cell, got, want)
		}
	}
	const title = "é\u009b2J\u202e!"
	var back string
	escaped := escapeControls(`"` + title + `"`)
	if err := json.Unmarshal([]byte(escaped), &back); err != nil || back != title || escaped != `"é\u009b2J\u202e!"` {
		t.Errorf("%s reads back as %q (%v)", escaped, back, err)
	}
}
