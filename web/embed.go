// Package web holds the built web UI.
package web

import (
	"embed"
	"io/fs"
)

// The pattern matches dist.txt too, so it holds before the UI is built.
//
//go:embed dist*
var files embed.FS

// Unbuilt says how to get the UI, for a binary that has none.
//
//go:embed dist.txt
var Unbuilt string

// Files returns the UI's files. There are none if it was not built.
func Files() fs.FS {
	dist, _ := fs.Sub(files, "dist") // fails only for a malformed name
	return dist
}
