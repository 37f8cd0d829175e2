package text

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestFoldersOfOneNameAreToldApart(t *testing.T) {
	want := map[string]string{"/a/x/shop": "a/x/shop", "/b/x/shop": "b/x/shop", "/play/shop": "play/shop", "/a/api": "api", "/": "/", "": ""}
	if diff := cmp.Diff(want, FolderNames([]string{"/a/x/shop", "/b/x/shop", "/play/shop", "/a/api", "/a/api", "/", ""})); diff != "" {
		t.Error(diff)
	}
}
