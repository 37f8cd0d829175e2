package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/run/tools"
	"covey/internal/version"
)

// methodSetModel is how agents chose a model before ACP had options. The SDK no longer knows it.
const methodSetModel = "session/set_model"

// session is an open conversation.
type session struct {
	id sdk.SessionId
	// model is empty if the agent does not name it.
	model string
	// canReopen says that another process could continue it.
	canReopen bool
}

// opened is what an agent says of a session that it has made, loaded or resumed.
type opened struct {
	SessionID     sdk.SessionId
	ConfigOptions []json.RawMessage
	Models        struct {
		CurrentModelID  string
		AvailableModels []struct{ ModelID string }
	}
}

// call makes a request that comes before the first prompt. It drops the updates meanwhile, which replay a loaded session.
func call[T any](ctx context.Context, w *worker, method string, params any) (result T, _ error) {
	timeout := cmp.Or(w.agent.StartTimeout, time.Minute)
	overdue := time.After(timeout)
	for done := send[T](w.connection, method, params); ; {
		select {
		case r := <-done:
			return r.result, asRefusal(method, r.err)
		case <-w.connection.updates:
		case request := <-w.connection.permissions:
			request.outcome <- cancelled()
		case <-overdue:
			return result, silence{method, timeout}
		case <-ctx.Done():
			return result, ctx.Err()
		}
	}
}

// open makes the worker's session, or continues it.
func (w *worker) open(ctx context.Context, launch Launch) (session, error) {
	hello, err := call[sdk.InitializeResponse](ctx, w, sdk.AgentMethodInitialize, sdk.InitializeRequest{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		ClientInfo:      &sdk.Implementation{Name: "covey", Version: version.Version},
	})
	if err != nil {
		return session{}, err
	}
	if hello.ProtocolVersion != sdk.ProtocolVersionNumber {
		return session{}, harness.Faultf(harness.CauseSetup, "%s speaks version %d of ACP, and covey version %d. Update the older of the two.",
			w.agent.Title, hello.ProtocolVersion, sdk.ProtocolVersionNumber)
	}

	servers := []sdk.McpServer{}
	if len(w.spec.CoveyTools) > 0 && !launch.SetsTools {
		servers = append(servers, coveyServer(w.spec))
	}
	method, params := sdk.AgentMethodSessionNew, map[string]any{"cwd": w.spec.Dir, "mcpServers": servers}
	reopen := reopenMethod(hello.AgentCapabilities)
	if w.spec.Resume != "" {
		method, params["sessionId"] = reopen, w.spec.Resume
	}
	if method == "" {
		return session{}, harness.Faultf(harness.CauseTask,
			"%s cannot continue a conversation once it has replied. Start a new run, with a task that says all it needs to know.", w.agent.Title)
	}
	reply, err := call[opened](ctx, w, method, params)
	if err != nil {
		return session{}, err
	}
	s := session{id: cmp.Or(sdk.SessionId(w.spec.Resume), reply.SessionID), canReopen: reopen != ""}
	if s.id == "" {
		return session{}, harness.Faultf(harness.CauseSetup, "%s made a session without an id. %s", w.agent.Title, commandFix)
	}
	menu := reply.modelMenu()
	s.model = cmp.Or(w.spec.Model, menu.current)
	if s.model != menu.current && !launch.SetsModel {
		err = w.chooseModel(ctx, s, menu)
	}
	return s, err
}

// reopenMethod prefers resuming, which replays nothing. It is empty for an agent that can do neither.
func reopenMethod(can sdk.AgentCapabilities) string {
	switch {
	case can.SessionCapabilities.Resume != nil:
		return sdk.AgentMethodSessionResume
	case can.LoadSession:
		return sdk.AgentMethodSessionLoad
	}
	return ""
}

// ServerEnv is what "covey mcp" must have in its environment to serve a worker.
func ServerEnv(spec harness.Spec) map[string]string {
	return map[string]string{model.RunVariable: spec.RunID, tools.Variable: strings.Join(spec.CoveyTools, ",")}
}

// coveyServer names the server's environment, since an agent may pass on little of its own. An agent may also record
// what it is sent, so only a server whose workers will inherit the environment gets more than finds the daemon and the settings.
func coveyServer(spec harness.Spec) sdk.McpServer {
	env := spec.Env
	if !tools.CanStartWorkers(spec.CoveyTools) {
		env = env.Only("HOME", "PATH", "TMPDIR", "XDG_*", "COVEY_*")
	}
	for name, value := range ServerEnv(spec) {
		env = env.With(name, value)
	}
	server := &sdk.McpServerStdio{Name: harness.MCPServer, Command: spec.Covey, Args: []string{"mcp"}}
	for _, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); name != "" {
			server.Env = append(server.Env, sdk.EnvVariable{Name: name, Value: value})
		}
	}
	return sdk.McpServer{Stdio: server}
}

// modelMenu is the models that a session offers.
type modelMenu struct {
	current string
	offered []string
	// option is the id of the option that chooses one. Without it, methodSetModel does.
	option string
}

func (o opened) modelMenu() modelMenu {
	type choice struct{ Value string }
	for _, raw := range o.ConfigOptions {
		var option struct {
			ID, Category, CurrentValue string
			Options                    []struct {
				choice
				Options []choice // of a group
			}
		}
		if json.Unmarshal(raw, &option) != nil || option.Category != string(sdk.SessionConfigOptionCategoryModel) {
			continue
		}
		menu := modelMenu{current: option.CurrentValue, option: option.ID}
		for _, entry := range option.Options {
			for _, c := range append(entry.Options, entry.choice) {
				if c.Value != "" {
					menu.offered = append(menu.offered, c.Value)
				}
			}
		}
		return menu
	}
	menu := modelMenu{current: o.Models.CurrentModelID}
	for _, m := range o.Models.AvailableModels {
		menu.offered = append(menu.offered, m.ModelID)
	}
	return menu
}

func (w *worker) chooseModel(ctx context.Context, s session, menu modelMenu) error {
	switch {
	case len(menu.offered) == 0:
		return harness.Faultf(harness.CauseSetup,
			"%s offers no choice of model over ACP. Leave out the model %q, and name it in the program's own command or settings.", w.agent.Title, s.model)
	case !slices.Contains(menu.offered, s.model):
		return harness.Faultf(harness.CauseSetup, "%s does not offer the model %q. Choose one of: %s",
			w.agent.Title, s.model, harness.Quote(strings.Join(menu.offered, ", ")))
	}
	method, params := methodSetModel, map[string]any{"sessionId": s.id, "modelId": s.model}
	if menu.option != "" {
		method, params = sdk.AgentMethodSessionSetConfigOption, map[string]any{"sessionId": s.id, "configId": menu.option, "value": s.model}
	}
	_, err := call[json.RawMessage](ctx, w, method, params)
	return err
}
