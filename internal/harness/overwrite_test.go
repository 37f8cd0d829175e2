package harness

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestWriteDiff(t *testing.T) {
	top := t.TempDir()
	dir := filepath.Join(top, "app")
	in := func(name string) string { return filepath.Join(dir, name) }
	const secret = "token=hunter2\n"
	for name, content := range map[string]string{
		"text": "one\nold\n", "same": "one\ntwo\n", "empty": "", "binary": "a\x00" + secret, "huge": strings.Repeat(secret, maxOverwritten/8),
		".env.local": secret, "deploy/Server.KEY": secret, ".codex/auth.json": secret, ".claude/.credentials.json": secret, ".aws/config": secret,
		"../outside": secret, "secrets.go": "one\n",
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(in(name)), 0o700), os.WriteFile(in(name), []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	err := errors.Join(syscall.Mkfifo(in("pipe"), 0o600), os.Symlink("text", in("to-text")),
		os.Symlink(".env.local", in("to-env")), os.Symlink("../outside", in("to-outside")))
	if err != nil {
		t.Fatal(err)
	}
	notShown := func(why string) string {
		return "@@ overwrites the whole file, which is not shown: " + why + " @@\n+one\n+two\n"
	}
	const changed = "@@ -1,2 +1,2 @@\n one\n-old\n+two\n"
	hidden, outside := notShown("it may hold credentials"), notShown("outside the session's folder")

	for name, want := range map[string]string{
		"text": changed, "to-text": changed, "secrets.go": "@@ -1 +1,2 @@\n one\n+two\n", "empty": "@@ -0,0 +1,2 @@\n+one\n+two\n",
		"same":   "@@ the file has this content already @@\n",
		"binary": notShown("not UTF-8 text"), "huge": notShown("larger than 1 MB"), "pipe": notShown("not a regular file"),
		".env.local": hidden, "to-env": hidden, "deploy/Server.KEY": hidden, ".codex/auth.json": hidden, ".claude/.credentials.json": hidden, ".aws/config": hidden,
		"../outside": outside, "to-outside": outside,
	} {
		want = "--- " + in(name) + "\n+++ " + in(name) + "\n" + want
		if got, overwrites := WriteDiff(dir, in(name), "one\ntwo\n"); got != want || !overwrites {
			t.Errorf("%s: got %q (%t), want %q", name, got, overwrites, want)
		}
	}
	for _, path := range []string{in("new"), in(".env"), in("new/deep"), "overwrite.go"} {
		if got, overwrites := WriteDiff(dir, path, "one\n"); overwrites {
			t.Errorf("%s is new, and got %q", path, got)
		}
	}
}

func TestMoveTarget(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "a"), nil, 0o600), os.WriteFile(filepath.Join(dir, ".env"), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	for to, want := range map[string]string{"a": "a", "new": "new", ".env": ".env, which it overwrites"} {
		if got := MoveTarget(dir, "a", to); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
