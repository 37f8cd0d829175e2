package e2e

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"covey/e2e/rig"
	"covey/e2e/rig/rigtest"
	"covey/e2e/scripted"
	"covey/internal/model"
)

func TestAnInstalledCoveyWorksOutsideTheCheckout(t *testing.T) {
	t.Parallel()
	m := rigtest.New(t, rig.Claude)
	if _, err := os.Stat("../web/dist"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("the web UI is not built: run `make build`")
	}
	const version = "9.8.7"
	scratch, prefix := t.TempDir(), filepath.Join(m.Home, "my programs")
	m.Env = m.Env.With("PATH", prefix+"/bin:"+m.Env.Get("PATH"))
	runMake := func(args ...string) string {
		t.Helper()
		// Other tests are embedding the web UI, so it is not built again.
		out, err := exec.Command("make", append([]string{"-C", "..", "-o", "ui", "VERSION=" + version, "BIN=" + scratch}, args...)...).CombinedOutput()
		if err != nil {
			t.Fatalf("make %v: %v\n%s", args, err, out)
		}
		return string(out)
	}

	runMake("dist", "DIST="+scratch, "TARGETS="+runtime.GOOS+"/"+runtime.GOARCH)
	name := fmt.Sprintf("covey_%s_%s_%s.tar.gz", version, runtime.GOOS, runtime.GOARCH)
	archive := filepath.Join(scratch, name)
	contains(t, contentOf(t, scratch+"/checksums.txt"), fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(contentOf(t, archive))), name))
	expect(t, m.Run("sh", "-c", `mkdir "$1" && tar -xzvf "$0" -C "$1" --strip-components=1`, archive, prefix), 0,
		"bash-completion/completions/covey", "zsh/site-functions/_covey", "fish/vendor_completions.d/covey.fish",
		"doc/covey/LICENSE", "doc/covey/README.md", "doc/covey/docs/commands.md")
	if runtime.GOOS == "linux" {
		expect(t, m.Run("sh", "-c", `dpkg-deb --info "$0"/*.deb && dpkg-deb --contents "$0"/*.deb`, scratch), 0,
			"Version: "+version, "Architecture: "+runtime.GOARCH, "./usr/bin/covey\n", "./usr/bin/covey-fleet\n", "./usr/share/zsh/vendor-completions/_covey")
	}

	expect(t, m.Covey("--version"), 0, version)
	expect(t, m.Run("covey-fleet", "--version"), 0, version)
	contains(t, webPage(t, m), `<div id="root">`)
	m.Model.Script("Count the sheep", scripted.Say("Twelve."))
	m.Model.Script("Mark the spot", scripted.Shell("touch spot"), scripted.Say("Marked."))
	run := m.Start("covey", "run", "Count the sheep", "Mark the spot")
	ask := nextAsk(t, m)
	expect(t, m.Covey("__complete", "show", ""), 0, model.ShortID(ask.RunID)+"\tblocked: Mark the spot\n")
	expect(t, m.Covey("__complete", "answer", ""), 0, model.ShortID(ask.ID)+"\tpermission: touch spot\n")
	expect(t, m.Covey("__complete", "answer", ask.ID, ""), 0, "allow", "deny")

	// An install over a daemon at work leaves it working, and the next command that finds it idle replaces it.
	contains(t, runMake("install", "PREFIX="+prefix, "VERSION=9.8.8"), "not on your PATH")
	expect(t, m.Covey("answer", ask.ID, "allow"), 0)
	expect(t, run.Wait(), 0, "Twelve.", "Marked.")
	expect(t, m.Covey("ps"), 0, "Started covey's daemon")
	expect(t, m.Covey("daemon", "stop", "--json"), 0, "9.8.8")
	expect(t, m.Run("covey-fleet", "--version"), 0, "9.8.8")

	staged := t.TempDir()
	runMake("-o", "build", "install", "DESTDIR="+staged, "PREFIX=/usr")
	contains(t, filesIn(t, staged), "usr/bin/covey\n", "usr/bin/covey-fleet\n", "usr/share/zsh/site-functions/_covey\n")
	runMake("uninstall", "DESTDIR="+staged, "PREFIX=/usr")
	if left := filesIn(t, staged); left != "" {
		t.Errorf("make uninstall left:\n%s", left)
	}
}

// webPage signs in to the web UI, and returns its first page.
func webPage(t *testing.T, m *rigtest.Machine) string {
	t.Helper()
	signIn, _, _ := strings.Cut(m.Covey("web", "--no-open").Stdout, "\n")
	jar, _ := cookiejar.New(nil) // never fails
	resp, err := (&http.Client{Jar: jar}).Get(signIn)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	page, err := io.ReadAll(resp.Body)
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func filesIn(t *testing.T, dir string) string {
	t.Helper()
	var list strings.Builder
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			fmt.Fprintln(&list, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return list.String()
}
