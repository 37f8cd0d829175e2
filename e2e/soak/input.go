package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"

	"covey/e2e/soak/standin"
	"covey/internal/model"
	"covey/internal/text"
)

// oversizedInput goes just over each stated limit.
func oversizedInput(t *trial) string {
	worker := t.detach("[hang]").Workers[0]
	team := query[model.Team](t, "team", "run", "--detach", "--member", "coder", "[hang]")
	before, over := len(t.runs(model.RunQuery{All: true})), func(limit int) string { return strings.Repeat("x", limit+1) }
	t.must(t.machine.WriteFile("long", over(model.MaxPromptSize)))
	t.must(t.machine.WriteFile("many", strings.Repeat("x\n", model.MaxTasks+1)))
	t.must(t.machine.WriteFile("large", strings.Repeat(strings.Repeat(`"`, 999)+"\n", 9000))) // it doubles as JSON
	words := slices.Repeat([]string{over(model.MaxPromptSize / 16)}, 16)                      // the system bounds one argument

	cases := []struct {
		limit string
		args  []string
	}{
		{"limit is 1048576", []string{"run", "--file", "long"}},
		{"holds 10000", []string{"run", "--file", "many"}},
		{"16 MiB", []string{"run", "--file", "large"}},
		{"16 MiB", []string{"run", "--file", "/dev/zero"}},
		{"limit is 1048576", append([]string{"send", worker.ID}, words...)},
		{"limit is 1048576", append([]string{"workflow", "run", "build"}, words...)},
		{"limit is 8192", []string{"team", "send", team.ID, over(model.MaxTeamText)}},
		{"limit is 8192", []string{"team", "add", "--description", over(model.MaxTeamText), team.ID, "subject"}},
	}
	var slowest time.Duration
	for _, c := range cases {
		start := time.Now()
		t.expectOutput("covey "+c.args[0], t.covey(c.args...), 2, c.limit)
		slowest = max(slowest, time.Since(start))
	}
	refusal := t.post("runs", `{"tasks":[`+strings.Repeat("1,", 3_000_000)+`1]}`)
	t.expect(len(refusal) < 1000 && strings.Contains(refusal, "more than 50000"), "3 million wrong items got %s", text.Head(refusal, 1000))
	t.expect(len(t.runs(model.RunQuery{All: true})) == before, "a refused request left a run")
	return fmt.Sprintf("%d refusals named their limit, the slowest after %.2f s; peak %d MiB", len(cases)+1, slowest.Seconds(), t.peakMiB())
}

// post sends the daemon a body that no command would, and returns the response's.
func (t *trial) post(route, body string) string {
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", t.state.Socket())
	}}
	request, err := http.NewRequestWithContext(t.ctx, http.MethodPost, "http://covey/api/v1/"+route, strings.NewReader(body))
	t.must(err)
	request.Header.Set("Content-Type", "application/json")
	response, err := transport.RoundTrip(request)
	t.must(err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	t.must(err)
	return string(answer)
}

// savedFiles gives covey its settings and tasks as editors save them.
func savedFiles(t *trial) string {
	const settings = "{\n\"limits\": {\"max_workers\": 3},\n\"agents\": {\"réviseur\": {\"prompt\": \"Sé breve.\"}}\n}\n"
	const tasks = "café au lait\nrésumé, \"año\"\n"
	replace := func(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }
	forms := map[string]func(string) string{
		"clean":           replace(),
		"byte-order mark": func(s string) string { return "\ufeff" + s },
		"CRLF":            replace("\n", "\r\n"),
		"blank lines":     replace("\n", " \n\n\t\n"),
		"trailing commas": replace(`"}}`, `",},},`, "3}", "3,}"),
		"parted accents":  replace("réviseur", "re\u0301viseur"),
		"no last break":   strings.TrimSpace,
		"UTF-16": func(s string) string {
			encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			t.must(err)
			return encoded
		},
	}
	for name, save := range forms {
		t.writeSettings(save(settings))
		t.must(t.machine.WriteFile("tasks", save(tasks)))
		batch := query[model.Batch](t, "run", "--agent", "réviseur", "--file", "tasks")
		var got strings.Builder
		for _, worker := range batch.Workers {
			got.WriteString(worker.Title + "\n")
			t.expect(worker.Result == standin.Reply(worker.Title), "%s: %q has the result %q", name, worker.Title, worker.Result)
		}
		t.expect(got.String() == tasks && batch.Limits.MaxWorkers == 3, "%s: the tasks are %q, %d at a time", name, got.String(), batch.Limits.MaxWorkers)
	}
	return fmt.Sprintf("%d forms of covey.json and of a task file gave the same run", len(forms))
}
