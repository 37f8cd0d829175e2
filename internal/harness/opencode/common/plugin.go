package common

import (
	"embed"
	"io/fs"
)

//go:embed plugin/*.ts
var sharedPluginFiles embed.FS

// PluginFile is a source file of covey's plugin.
type PluginFile struct {
	Name    string
	Content []byte
}

// PluginFiles returns the files in a version's embedded folder "plugin", and those
// that the versions share. They import each other as the files of one folder.
func PluginFiles(own embed.FS) (files []PluginFile) {
	for _, embedded := range []embed.FS{sharedPluginFiles, own} {
		entries, _ := fs.ReadDir(embedded, "plugin") // it was there at the build
		for _, entry := range entries {
			content, _ := embedded.ReadFile("plugin/" + entry.Name())
			files = append(files, PluginFile{entry.Name(), content})
		}
	}
	return files
}
