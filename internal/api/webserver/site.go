package webserver

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"
)

const (
	indexFile = "index.html"
	// hashedFolder holds the files that have their content's hash in their name.
	hashedFolder = "assets/"
)

// site serves the UI's files. Any other address is one of its views, and gets the index.
type site struct {
	// files reads and compresses each file when it is first asked for.
	files   map[string]func() (file, error)
	unbuilt string
}

type file struct {
	plain, gzipped  []byte
	mediaType, hash string
}

func newSite(files fs.FS, unbuilt string) site {
	s := site{files: map[string]func() (file, error){}, unbuilt: unbuilt}
	_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error { // fails if the UI is not built
		if err == nil && !entry.IsDir() {
			s.files[name] = sync.OnceValues(func() (file, error) { return load(files, name) })
		}
		return err
	})
	return s
}

func load(files fs.FS, name string) (file, error) {
	plain, err := fs.ReadFile(files, name)
	if err != nil {
		return file{}, err
	}
	var gzipped bytes.Buffer
	compressor := gzip.NewWriter(&gzipped)
	_, err = compressor.Write(plain)
	err = cmp.Or(err, compressor.Close())
	mediaType := cmp.Or(mime.TypeByExtension(path.Ext(name)), http.DetectContentType(plain))
	return file{plain, gzipped.Bytes(), mediaType, fmt.Sprintf("%.12x", sha256.Sum256(plain))}, err
}

func (s site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := strings.TrimPrefix(r.URL.Path, "/")
	if s.files[name] == nil && !strings.HasPrefix(name, hashedFolder) {
		name = indexFile
	}
	switch {
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "Pages can only be read.", http.StatusMethodNotAllowed)
	case s.files[indexFile] == nil:
		notice{Text: s.unbuilt}.show(w, http.StatusNotImplemented)
	case s.files[name] == nil:
		http.NotFound(w, r)
	default:
		s.serveFile(w, r, name)
	}
}

func (s site) serveFile(w http.ResponseWriter, r *http.Request, name string) {
	f, err := s.files[name]()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	header, content := w.Header(), f.plain
	header.Set("Content-Type", f.mediaType)
	header.Set("ETag", `W/"`+f.hash+`"`)
	header.Set("Vary", "Accept-Encoding")
	header.Set("Cache-Control", "private, no-cache")
	if strings.HasPrefix(name, hashedFolder) {
		header.Set("Cache-Control", "private, max-age=31536000, immutable")
	}
	if len(f.gzipped) < len(f.plain) && strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		header.Set("Content-Encoding", "gzip")
		content = f.gzipped
	}
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}
