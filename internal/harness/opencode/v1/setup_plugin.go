package v1

import (
	"cmp"
	"embed"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"covey/internal/harness"
	"covey/internal/harness/opencode/common"
	"covey/internal/model"
	"covey/internal/sys/jsonedit"
)

//go:embed plugin/*.ts
var pluginFiles embed.FS

// pluginFolder is in OpenCode's settings folder. OpenCode would load each file of one named "plugin".
const pluginFolder = "covey"

var _ harness.Installer = (*Harness)(nil)

// Edits implements harness.Installer. The files come before the settings that name them.
func (*Harness) Edits(env model.Env, covey string) (edits []harness.Edit) {
	settings := common.SettingsFolder(env)
	edits = common.PluginEdits(filepath.Join(settings, pluginFolder), pluginFiles, covey)
	edits = append(edits, listPlugin(settings, "server.ts", "opencode.json", "opencode.jsonc", "config.json")...)
	return append(edits, listPlugin(settings, "tui.ts", "tui.json", "tui.jsonc")...)
}

// listPlugin lists a half of the plugin in one of the settings files with these names, and in none of the others.
func listPlugin(folder, half string, names ...string) (edits []harness.Edit) {
	entry := pluginEntry{&url.URL{Scheme: "file", Path: filepath.Join(folder, pluginFolder, half)}}
	chosen := chooseSettings(folder, names)
	for _, name := range names {
		edit := harness.Edit{Name: common.PluginEdit, Path: filepath.Join(folder, name), Install: entry.remove, Remove: entry.remove}
		if name == chosen {
			edit.Install = entry.install
		}
		edits = append(edits, edit)
	}
	return edits
}

// chooseSettings prefers the file whose plugins count, since a second list would
// hide that one or be hidden by it. Next is the first that exists.
func chooseSettings(folder string, names []string) string {
	var existing, listing string
	for _, name := range names {
		content, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil {
			continue
		}
		existing = cmp.Or(existing, name)
		// OpenCode reads config.json first and .jsonc last, and the last list wins.
		if doc, err := jsonedit.Parse(content); err == nil && doc.Root().Get("plugin").Exists() && (listing == "" || name != "config.json") {
			listing = name
		}
	}
	return cmp.Or(listing, existing, names[0])
}

// pluginEntry is a half of the plugin in a list of plugins.
type pluginEntry struct{ url *url.URL }

// matches also knows the entry in settings that were copied from another home.
func (e pluginEntry) matches(node jsonedit.Node) bool {
	return strings.HasSuffix(node.Text(), "/opencode/"+pluginFolder+"/"+filepath.Base(e.url.Path))
}

func (e pluginEntry) install(content []byte) ([]byte, error) {
	doc, err := jsonedit.Parse(content)
	if err != nil {
		return nil, err
	}
	plugins := doc.Root().Get("plugin")
	if !plugins.Exists() {
		plugins = doc.Root().Add("plugin", []any{})
	} else if !plugins.IsList() {
		return nil, errors.New(`"plugin" is not a list`)
	}
	listed := plugins.Children()
	if i := slices.IndexFunc(listed, e.matches); i < 0 {
		plugins.Append(e.url.String())
	} else if listed[i].Text() != e.url.String() {
		listed[i].Replace(e.url.String())
	}
	return doc.Bytes(), nil
}

func (e pluginEntry) remove(content []byte) ([]byte, error) {
	doc, err := jsonedit.Parse(content)
	if err != nil {
		return nil, err
	}
	plugins := doc.Root().Get("plugin")
	if !slices.ContainsFunc(plugins.Children(), e.matches) {
		return content, nil
	}
	if plugins.DeleteFunc(e.matches) {
		doc.Root().DeleteFunc(func(value jsonedit.Node) bool { return value == plugins })
	}
	return doc.Bytes(), nil
}
