package ingest

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

func TestIsCrowded(t *testing.T) {
	dir := t.TempDir()
	for i := range maxCostlyEntries + 1 {
		if isCrowded(dir) {
			t.Fatalf("a folder of %d files is crowded", i)
		}
		if err := os.WriteFile(filepath.Join(dir, strconv.Itoa(i)), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if !isCrowded(dir) {
		t.Error("a folder over the limit is not crowded")
	}
}
