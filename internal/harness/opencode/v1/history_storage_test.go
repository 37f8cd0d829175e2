package v1

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"covey/internal/harness"
	"covey/internal/harness/historytest"
	"covey/internal/harness/opencode/common/history"
	"covey/internal/model"
)

// layouts give the SQL for the paths of a session, a message and a part.
var layouts = map[string][3]string{
	"shared": {`'storage/session/global/' || id`, `'storage/message/' || session_id || '/' || id`, `'storage/part/' || message_id || '/' || id`},
	"per project": {
		`'project/demo/storage/session/info/' || id`, `'project/demo/storage/session/message/' || session_id || '/' || id`,
		`'project/demo/storage/session/part/' || session_id || '/' || message_id || '/' || id`,
	},
}

// asFiles returns the database's rows as the files of a layout.
func (f *fixture) asFiles(layout [3]string, encode func(string) []byte) historytest.Files {
	rows, err := f.db.Query(`SELECT ` + layout[0] + `, json_pretty(json_object('parentID', parent_id, 'title', title,
			'directory', directory, 'version', version, 'time', json_object('created', time_created))) FROM session
		UNION ALL SELECT ` + layout[1] + `, json_pretty(data) FROM message UNION ALL SELECT ` + layout[2] + `, json_pretty(data) FROM part`)
	must(f.t, err)
	defer rows.Close()
	files := historytest.Files{}
	for rows.Next() {
		var path, data string
		must(f.t, rows.Scan(&path, &data))
		files[dataPath+path+".json"] = encode(data)
	}
	must(f.t, rows.Err())
	return files
}

func plain(s string) []byte { return []byte(s) }

func TestStorageReadsLikeTheDatabase(t *testing.T) {
	f := newFamily(t)
	want := f.Read().Sessions
	for name, layout := range layouts {
		for encoding, encode := range map[string]func(string) []byte{
			"plain":        plain,
			"BOM and CRLF": func(s string) []byte { return []byte("\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n")) },
		} {
			equal(t, name+", "+encoding, historytest.Read(t, historian, f.asFiles(layout, encode)).Sessions, want)
		}
	}
}

func TestMigratedSessionsCountOnce(t *testing.T) {
	f := newFamily(t)
	for _, layout := range layouts {
		for path, content := range f.asFiles(layout, plain) {
			f.Append(path, content)
		}
	}
	f.deleteSession(childKey) // as if the migration had missed it
	f.exec(`UPDATE session SET title = 'Renamed since'`)
	s := f.Read()
	wantCalls(t, s, familyCalls)
	equal(t, "title", s.Sessions[parentKey].Title, "Renamed since")
}

func TestStorageGrows(t *testing.T) {
	const messages = dataPath + "storage/message/" + parentKey
	home := historytest.NewHome(t, historian, newFamily(t).asFiles(layouts["shared"], plain))
	home.Read()
	// Such a call made several requests, and kept the tokens of the last.
	call := `{"role":"assistant","tokens":{"input":5},"time":{"created":1800000000000,"completed":1800000000001}}`
	home.Append(messages+"/msg_3.json", []byte(call[:20]))
	s := home.Read()
	wantCalls(t, s, familyCalls)
	equal(t, "skips", s.Skips[messages], []harness.Skip{{Reason: "message: damaged", Where: "msg_3", Lossy: true, Damaged: true}})

	home.Append(dataPath+"storage/part/msg_3/prt_1.json", []byte(`{"type":"step-finish","tokens":{"input":2}}`))
	home.Append(dataPath+"storage/part/msg_3/prt_2.json", []byte(textPart("At last.")))
	home.Append(dataPath+"storage/part/msg_3/prt_3.json", []byte(`{"type":"step-finish","tokens":{"input":5}}`))
	home.Append(messages+"/msg_3.json", []byte(call[20:]))
	usage := home.Read().Usage(parentKey)
	equal(t, "input and partial calls", []int64{usage.Input, usage.PartialCalls}, []int64{3207, 0})
	texts, err := historian.Texts(t.Context(), home.Path(messages), parentKey, func(id string) bool { return id == "prt_2" })
	must(t, err)
	equal(t, "texts", texts, map[string]model.StepText{"prt_2": {Input: "At last."}})
}

const firstForm = `{"role":"assistant","parts":[{"type":"text","text":"Hello."}],
	"metadata":{"time":{"created":5,"completed":6},"assistant":{"providerID":"p","modelID":"m","tokens":{"input":7}}}}`

func TestFirstFormOfAMessage(t *testing.T) {
	s := historytest.Read(t, historian, historytest.Files{dataPath + "project/a/storage/session/message/s/m.json": []byte(firstForm)})
	equal(t, "session", []any{s.Sessions["s"].Model, s.Sessions["s"].Result, s.Usage().Input}, []any{"p/m", "Hello.", int64(7)})
}

type oneMessage struct {
	messageFiles
	message, part string
}

func (m oneMessage) load(_ context.Context, _ []string, visit func(string, documents)) error {
	visit("m", documents{{id: "m", Document: history.Document{Data: []byte(m.message)}}, {id: "p", Document: history.Document{Data: []byte(m.part)}}})
	return nil
}

func FuzzRecords(f *testing.F) {
	f.Add(openCall, toolPart("task", "error", `"input":{"description":1},"metadata":{"sessionId":"c"},"error":"no"`))
	f.Add(`{"role":"assistant","cost":1e300,"tokens":{"input":-1,"output":9223372036854775807,"reasoning":1}}`, `null`)
	f.Add(`{"role":"user","time":[]}`, textPart("\x1b[2J"))
	f.Add(`{"role":"user","time":{"created":9000000000000000000}}`, `{}`)
	f.Add(firstForm, "\xff\xfe{\x00")
	f.Fuzz(func(t *testing.T, messageData, partData string) {
		c := conversation{history.Session{ID: "s"}, oneMessage{messageFiles{ids: []string{"m"}}, messageData, partData}}
		var s harness.Session
		out := history.NewChunker(nil, func(chunk harness.Chunk) error {
			s = chunk.Sessions[0]
			return nil
		})
		must(t, out.Add(t.Context(), c, "", []string{"m"}, func(history.Entry) {}))
		must(t, out.Flush())
		for _, call := range s.Calls {
			if call.ID == "" || min(call.Input, call.Output, call.CacheRead, call.CacheWrite, call.Total(), int64(call.ReportedCost)) < 0 {
				t.Errorf("a call is unfit to store: %+v", call)
			}
		}
		if _, err := json.Marshal(s); err != nil {
			t.Errorf("the session is unfit to store: %v", err)
		}
		texts, err := c.Texts(t.Context(), func(string) bool { return true })
		must(t, err)
		for _, step := range s.Steps {
			if _, has := texts[step.ID]; !has {
				t.Errorf("step %q has no text", step.ID)
			}
		}
	})
}

func TestReasoningCountsOnce(t *testing.T) {
	const counts = `"input":1000,"output":900,"reasoning":700,"cache":{"read":500,"write":0}`
	for name, c := range map[string]struct {
		release, tokens string
		output          int64
	}{
		"within the output":           {"1.3.10", `"total":2400,` + counts, 900},
		"within it, before totals":    {"1.0.5", counts, 900},
		"the last release to do so":   {"1.3.15", counts, 900},
		"apart":                       {"1.3.16", `"total":3100,` + counts, 1600},
		"apart, with no total":        {"1.3.16", counts, 1600},
		"apart, in a preview":         {"0.0.0-dev-202612", counts, 1600},
		"resumed by a later release":  {"1.3.10", `"total":3100,` + counts, 1600},
		"forked by a later release":   {"1.19.5", `"total":2400,` + counts, 900},
		"more than the output itself": {"1.0.5", `"input":1000,"output":200,"reasoning":700,"cache":{"read":500}`, 900},
	} {
		f := newFixture(t)
		f.session("s", "", "Explain the cache")
		f.exec(`UPDATE session SET version = ?`, c.release)
		f.message("s", "m", `{`+callFields+`,"finish":"stop","tokens":{`+c.tokens+`}}`)
		f.part("s", "m", "p", `{"type":"step-finish","tokens":{`+c.tokens+`}}`)
		want := model.Tokens{Input: 1000, Output: c.output, CacheRead: 500}
		equal(t, name, f.Read().Usage().Tokens, want)
		for layoutName, layout := range layouts {
			equal(t, name+", "+layoutName, historytest.Read(t, historian, f.asFiles(layout, plain)).Usage().Tokens, want)
		}
	}
}
