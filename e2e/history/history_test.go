package history

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"covey/internal/model"
)

func TestTruthIsWhatTheFilesHold(t *testing.T) {
	dir := t.TempDir()
	truth, err := Generate(dir, 40, 1)
	if err != nil {
		t.Fatal(err)
	}
	if truth.Forks == 0 || truth.Subagents == 0 {
		t.Fatalf("the history lacks forks or subagents: %+v", truth)
	}
	var counted recount
	err = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".jsonl" {
			return err
		}
		return counted.addFile(path)
	})
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(truth, counted.Truth); diff != "" {
		t.Errorf("(-truth +files):\n%s", diff)
	}
	if again, _ := Generate(t.TempDir(), 40, 1); again != truth {
		t.Errorf("the same seed gave %+v, then %+v", truth, again)
	}
}

type recount struct {
	Truth
	seen map[string]bool // uuids of lines
}

func (r *recount) addFile(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if r.seen == nil {
		r.seen = map[string]bool{}
	}
	r.Files++
	r.Bytes += int64(len(data))
	first := true
	for line := range bytes.Lines(data) {
		var record struct {
			UUID        string
			IsSidechain bool
			Message     struct {
				StopReason string `json:"stop_reason"`
				Usage      struct {
					Input      int64 `json:"input_tokens"`
					Output     int64 `json:"output_tokens"`
					CacheRead  int64 `json:"cache_read_input_tokens"`
					CacheWrite int64 `json:"cache_creation_input_tokens"`
				}
			}
		}
		if err := json.Unmarshal(line, &record); err != nil {
			return err
		}
		if first {
			r.addConversation(record.IsSidechain, r.seen[record.UUID])
		}
		if record.Message.StopReason != "" && !r.seen[record.UUID] {
			r.addCall(record.IsSidechain, model.Tokens(record.Message.Usage))
		}
		first, r.seen[record.UUID] = false, true
	}
	return nil
}

func (r *recount) addConversation(isSubagent, startsLikeAnother bool) {
	if isSubagent {
		r.Subagents++
	} else {
		r.Sessions++
	}
	if startsLikeAnother {
		r.Forks++
	}
}

func (r *recount) addCall(isSubagent bool, tokens model.Tokens) {
	r.Calls++
	r.Tokens = sum(r.Tokens, tokens)
	if isSubagent {
		r.SubagentTokens = sum(r.SubagentTokens, tokens)
	}
}
