package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"covey/internal/harness"
	"covey/internal/harness/claude"
	"covey/internal/harness/opencode"
	"covey/internal/model"
	"covey/internal/sys/safefile"
)

const (
	userFile    = "home/.config/covey/covey.json"
	projectFile = "repo/.covey/covey.json"
)

type files map[string]string

// machine is a home folder and a repository, under one root.
type machine struct {
	testing.TB
	root   string
	dir    string
	loader Loader
}

func newMachine(t testing.TB, contents files) *machine {
	m := &machine{TB: t, root: safefile.RealPath(t.TempDir()), dir: "repo"}
	m.loader.Harnesses = []harness.Harness{claude.New(), opencode.New(t.TempDir())}
	m.write(files{"repo/.git/HEAD": ""})
	m.write(contents)
	return m
}

func (m *machine) path(name string) string { return filepath.Join(m.root, name) }

func (m *machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m *machine) write(contents files) {
	for name, content := range contents {
		m.must(os.MkdirAll(filepath.Dir(m.path(name)), 0o700))
		m.must(os.WriteFile(m.path(name), []byte(content), 0o600))
	}
}

func (m *machine) tryLoad() (*Settings, error) {
	return m.loader.Load(model.Env{"HOME=" + m.path("home")}, m.path(m.dir))
}

func (m *machine) load() *Settings {
	m.Helper()
	s, err := m.tryLoad()
	m.must(err)
	return s
}

func (m *machine) agent(name string) model.Agent {
	m.Helper()
	agent, err := m.load().Agent(name)
	m.must(err)
	return agent
}

func (m *machine) trust() {
	m.loader.Trusted = map[string]string{}
	for _, file := range m.load().ProjectFiles {
		m.loader.Trusted[file.Path] = file.Hash
	}
}

func same[T any](t testing.TB, got, want T, options ...cmp.Option) {
	t.Helper()
	options = append(options, cmpopts.EquateEmpty(), cmpopts.IgnoreUnexported(Settings{}))
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func says(t testing.TB, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q does not say %q", got, part)
		}
	}
}

// refuses checks that err is a caller's fault with a fix, and what the two say.
func refuses(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one that says %q", parts)
	}
	problem := model.AsError(err)
	if problem.Code != model.CodeInvalid || problem.Fix == "" {
		t.Errorf("%+v is not an invalid call with a fix", *problem)
	}
	says(t, problem.Message+" "+problem.Fix, parts...)
}
