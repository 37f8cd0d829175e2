package v2

import (
	"context"
	"embed"
	"net/http"
	"path/filepath"

	"covey/internal/harness/opencode/common"
	"covey/internal/harness/opencode/common/serve"
	"covey/internal/model"
)

//go:embed plugin/*.ts
var pluginFiles embed.FS

// pluginWith returns the plugin's files, and last the index by which OpenCode loads one of them.
func pluginWith(entry string) []common.PluginFile {
	index := common.PluginFile{Name: "index.js", Content: []byte(`export { default } from "./` + entry + `";` + "\n")}
	return append(common.PluginFiles(pluginFiles), index)
}

// preparePlugin puts the plugin for workers in dir, and adds it to a server's environment.
func preparePlugin(dir string, env model.Env) (model.Env, error) {
	dir = filepath.Join(dir, "worker-2")
	if err := serve.WritePlugin(dir, pluginWith("worker.ts")); err != nil {
		return nil, err
	}
	return serve.WithPlugin(env, "plugins", dir)
}

// callPlugin calls a method of plugin/worker.ts, and decodes its output into out, unless that is nil.
func callPlugin(ctx context.Context, c common.Client, method string, input object, out any) error {
	return c.Call(ctx, http.MethodPost, "/api/rpc/covey-workers/"+method, object{"input": input}, &struct{ Output any }{out})
}
