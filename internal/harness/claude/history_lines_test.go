package claude_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"covey/internal/harness/claude"
	"covey/internal/harness/historytest"
)

const (
	project = ".claude/projects/-project/"
	root    = "11111111-1111-4111-8111-111111111111"
	fork    = "00000000-0000-4000-8000-000000000000"

	rootFile = project + root + ".jsonl"
	forkFile = project + fork + ".jsonl"
	children = project + root + "/subagents/"
)

// transcript dates lines a second apart, and gives a uuid to those that have none.
func transcript(second int, lines ...string) []byte {
	var file []byte
	for i, line := range lines {
		file = fmt.Appendf(file, `{"timestamp":"2026-01-01T00:%02d:%02dZ","uuid":"u%d","cwd":"/project",%s`+"\n",
			(second+i)/60, (second+i)%60, second+i, line[1:])
	}
	return file
}

func with(members, line string) string { return "{" + members + "," + line[1:] }

func user(text string) string {
	return `{"type":"user","message":{"content":` + strconv.Quote(text) + `}}`
}

func assistant(id, stop, usage, block string) string {
	return fmt.Sprintf(`{"type":"assistant","message":{"id":%q,"model":"opus","stop_reason":%q,"usage":{%s},"content":[%s]}}`, id, stop, usage, block)
}

func say(id, stop string, output int) string {
	return assistant(id, stop, `"output_tokens":`+strconv.Itoa(output), `{"type":"text","text":"Said `+id+`."}`)
}

func use(id, tool, input string) string {
	return assistant("m", "tool_use", `"output_tokens":1`, fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":%s}`, id, tool, input))
}

func result(id, output string, failed bool) string {
	return fmt.Sprintf(`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":%q,"content":%q,"is_error":%t}]}}`, id, output, failed)
}

func read(t *testing.T, files historytest.Files) historytest.Summary {
	t.Helper()
	historytest.CheckSplits(t, claude.New(), files)
	return historytest.Read(t, claude.New(), files)
}

// wantTree compares a line per session, in the order of their keys.
func wantTree(t *testing.T, history historytest.Summary, want ...string) {
	t.Helper()
	var got []string
	for _, key := range slices.Sorted(maps.Keys(history.Sessions)) {
		s, usage := history.Sessions[key], history.Usage(key)
		line := fmt.Sprintf("%s < %s %s | %s | %s | %s | %d", key, s.Parent.ID, s.ParentStep, s.Agent, s.Title, s.Turn.State, usage.Output)
		line += strings.Repeat("+", int(usage.PartialCalls))
		got = append(got, strings.Join(strings.Fields(strings.NewReplacer(root, "root", fork, "fork").Replace(line)), " "))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
