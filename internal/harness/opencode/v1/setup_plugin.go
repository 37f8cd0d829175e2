package v1

import (
	"cmp"
	"embed"
	"fmt"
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
	edits = common.PluginEdits(filepath.Join(settings, pluginFolder), common.PluginFiles(pluginFiles), covey)
	edits = append(edits, listPlugin(settings, "server.ts", "opencode.json", "opencode.jsonc", "config.json")...)
	edits = append(edits, listPlugin(settings, "tui.ts", "tui.json", "tui.jsonc")...)
	// OpenCode 2 copies the TUI's settings to a file of its own when it first starts.
	copied := newPluginEntry(settings, "plugins", "tui.ts")
	return append(edits, harness.Edit{Name: common.PluginEdit, Path: filepath.Join(settings, "cli.json"), Install: copied.remove, Remove: copied.remove})
}

// listPlugin lists a half of the plugin in one of the settings files with these names, and in none of the others.
func listPlugin(folder, half string, names ...string) (edits []harness.Edit) {
	entry := newPluginEntry(folder, "plugin", half)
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

// pluginEntry is a half of the plugin in the list of plugins under a key.
type pluginEntry struct {
	key string
	url *url.URL
}

func newPluginEntry(settings, key, half string) pluginEntry {
	return pluginEntry{key, &url.URL{Scheme: "file", Path: filepath.Join(settings, pluginFolder, half)}}
}

// matches also knows the entry in settings that were copied from another home.
func (e pluginEntry) matches(node jsonedit.Node) bool {
	return strings.HasSuffix(node.Text(), "/opencode/"+pluginFolder+"/"+filepath.Base(e.url.Path))
}

func (e pluginEntry) install(content []byte) ([]byte, error) {
	doc, err := jsonedit.Parse(content)
	if err != nil {
		return nil, err
	}
	plugins := doc.Root().Get(e.key)
	if !plugins.Exists() {
		plugins = doc.Root().Add(e.key, []any{})
	} else if !plugins.IsList() {
		return nil, fmt.Errorf("%q is not a list", e.key)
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
	plugins := doc.Root().Get(e.key)
	if !slices.ContainsFunc(plugins.Children(), e.matches) {
		return content, nil
	}
	if plugins.DeleteFunc(e.matches) {
		doc.Root().DeleteFunc(func(value jsonedit.Node) bool { return value == plugins })
	}
	return doc.Bytes(), nil
}
