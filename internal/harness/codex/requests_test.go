package codex

import (
	"encoding/json"
	"testing"

	"covey/internal/model"
)

func TestAnAskHasItsToolsInput(t *testing.T) {
	command := userRequest{method: commandRequest, Command: `/bin/zsh -c "echo 'a' \"b\" "'$HOME'`, Cwd: "/project/sub"}
	check(t, "a command", command.ask("/project", nil).Input, &model.ToolInput{
		Kind: model.ToolShell, Command: `echo 'a' "b" $HOME`, Dir: "/project/sub", Elsewhere: "in /project/sub",
	})
	command = userRequest{method: commandRequest, Command: "y", Cwd: "/project", Kind: "writeStdin", EnvironmentID: "cloud", Permissions: []byte(`{"a":1}`)}
	command.Network.Host = "example.com"
	check(t, "all that it is given", command.ask("/project", nil).Headline(),
		`y (with network access to example.com; with the permissions {"a":1}; as input to a running command; in the environment cloud)`)

	move := fileChange{Path: "/project/a"}
	move.Kind.MovePath = "/elsewhere/b"
	patch := userRequest{method: changeRequest}.ask("/project", []fileChange{move, {Path: "/project/c"}})
	check(t, "a patch", patch.Input, &model.ToolInput{
		Kind: model.ToolEdit, Dir: "/project", Paths: []string{"/project/a", "/elsewhere/b", "/project/c"}, Elsewhere: "at /elsewhere/b",
	})
}

func TestRequestsBecomeAsks(t *testing.T) {
	for _, c := range []struct{ method, params, summary, detail, refusal string }{
		{commandRequest, `{"command":"/bin/bash -lc 'rm a; ls'"}`, "rm a; ls", "rm a; ls", `{"decision":"decline"}`},
		{commandRequest, `{"command":"/bin/sh -c 'ls' 'x'"}`, "/bin/sh -c 'ls' 'x'", "/bin/sh -c 'ls' 'x'", `{"decision":"decline"}`},
		{commandRequest, `{"command":"./sh -c 'ls'"}`, "./sh -c 'ls'", "./sh -c 'ls'", `{"decision":"decline"}`},
		{commandRequest, `{"networkApprovalContext":{"host":"example.com"}}`, "network access to example.com", "", `{"decision":"decline"}`},
		{
			elicitationRequest, `{"message":"Run ping?","_meta":{"codex_approval_kind":"mcp_tool_call","tool_params":{"n":1}}}`,
			"Run ping?", `{"n":1}`, `{"action":"decline"}`,
		},
		{questionRequest, `{"questions":[{"id":"db","question":"Which?"}]}`, "Which?", "", `{"answers":{"db":{"answers":["No."]}}}`},
		{method: questionRequest, params: `{"questions":[]}`},
		{method: elicitationRequest, params: `{"message":"Your name?"}`},
		{method: "item/permissions/requestApproval", params: `{}`},
	} {
		request, ok := parseUserRequest(rpcMessage{ID: []byte("0"), Method: c.method, Params: []byte(c.params)})
		check(t, c.params+" is for a person", ok, c.summary != "")
		if ok {
			ask := request.ask("/project", nil)
			refusal, _ := json.Marshal(request.result(model.Answer{Message: "No."}))
			check(t, c.params, []string{ask.Summary, ask.Detail, string(refusal)}, []string{c.summary, c.detail, c.refusal})
		}
	}
}
