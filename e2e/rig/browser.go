package rig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Browser runs the scripts of web/e2e, which drive Chromium.
type Browser struct {
	machine       *Machine
	web, chromium string
}

// Browser finds what the scripts need. If something is absent, the error is a *MissingError.
func (m *Machine) Browser() (*Browser, error) {
	root, err := sourceRoot()
	if err != nil {
		return nil, err
	}
	b := &Browser{machine: m, web: filepath.Join(root, "web")}
	b.chromium = firstOnPath("chromium", "chromium-browser", "google-chrome")
	if b.chromium == "" {
		return nil, &MissingError{"Chromium", "run `apt install chromium` or `brew install chromium`"}
	}
	if err := m.linkHostProgram("node"); err != nil {
		return nil, err
	}
	for _, built := range []string{"node_modules", "dist"} {
		if _, err := os.Stat(filepath.Join(b.web, built)); err != nil {
			return nil, &MissingError{"The web UI", "run `make build`"}
		}
	}
	return b, nil
}

func firstOnPath(names ...string) string {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

// Run starts covey's web server, and runs a script with some more variables in its
// environment. The script must succeed. Run returns what it printed.
func (b *Browser) Run(ctx context.Context, script string, env ...string) (string, error) {
	out, err := b.machine.Output(ctx, "covey", "web", "--no-open")
	if err != nil {
		return "", err
	}
	signIn, _, _ := strings.Cut(out, "\n")

	cmd := b.machine.Command(ctx, "node", "--import", "tsx", filepath.Join("e2e", script))
	cmd.Dir = b.web
	cmd.Env = append(cmd.Env, env...)
	cmd.Env = append(cmd.Env, "CHROMIUM="+b.chromium, "SIGN_IN_URL="+signIn)
	process, err := b.machine.Start(cmd)
	if err != nil {
		return "", err
	}
	result, err := process.Wait(ctx)
	if err == nil && result.Status != 0 {
		err = fmt.Errorf("%s: %v", script, result)
	}
	return result.Stdout, err
}
