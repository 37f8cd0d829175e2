package opencode

import (
	"context"
	"io"
	"os"
	"regexp"
	"sync"
	"time"

	"covey/internal/harness/opencode/common/serve"
	"covey/internal/model"
	"covey/internal/run/keeper"
	"covey/internal/sys/proc"
)

const (
	versionTimeout = 20 * time.Second
	// maxVersionOutput leaves room for a wrapper's own words.
	maxVersionOutput = 64 << 10
)

// versionCache remembers which programs are OpenCode 1.x, since to ask one takes up to a second.
type versionCache struct {
	// asking has room for one caller, so that a batch asks once. Unlike a mutex, it lets a cancelled one go.
	asking chan struct{}
	known  sync.Map // of knownProgram, by path
}

// knownProgram is a program's file as it was when it was asked.
type knownProgram struct {
	file os.FileInfo
	isV1 bool
}

// hasV1 reports whether the OpenCode on an environment's PATH is 1.x.
func (h *Harness) hasV1(ctx context.Context, env model.Env) bool {
	program, found := proc.LookPath(env, Name)
	return found && h.versions.isV1(ctx, program, env)
}

// isV1 reports whether a program is OpenCode 1.x. One that does not say counts as 2, and is asked again.
func (c *versionCache) isV1(ctx context.Context, program string, env model.Env) bool {
	file, err := os.Stat(program)
	if err != nil {
		return false
	}
	if isV1, ok := c.lookUp(program, file); ok {
		return isV1
	}
	select {
	case c.asking <- struct{}{}:
		defer func() { <-c.asking }()
	case <-ctx.Done():
		return false
	}
	if isV1, ok := c.lookUp(program, file); ok {
		return isV1
	}
	major := majorVersion(askVersion(ctx, program, env))
	if major != 0 {
		c.known.Store(program, knownProgram{file, major == 1})
	}
	return major == 1
}

func (c *versionCache) lookUp(program string, file os.FileInfo) (isV1, ok bool) {
	found, _ := c.known.Load(program)
	known, ok := found.(knownProgram)
	return known.isV1, ok && isUnchanged(known.file, file)
}

// forget has a program asked again. A version manager's shim stays the same through an upgrade.
func (c *versionCache) forget(program string) { c.known.Delete(program) }

func isUnchanged(a, b os.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// askVersion returns what a program prints for --version, which is nothing if it does not run.
func askVersion(ctx context.Context, program string, env model.Env) []byte {
	p, err := keeper.Start(keeper.Command{Path: program, Args: []string{"--version"}, Env: env.Without(serve.CollectorVariable)})
	if err != nil {
		return nil
	}
	defer p.Close()
	ctx, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, p.Stop)()
	output, _ := io.ReadAll(io.LimitReader(p.Stdout, maxVersionOutput))
	return output
}

// majorVersion reads "1.19.5" and "opencode v2.2.5", and gives 0 for all else.
// Only 1.x prints a bare number, which is 0.0.0 in a preview.
func majorVersion(output []byte) int {
	switch {
	case regexp.MustCompile(`(?m)^opencode v\d`).Match(output):
		return 2
	case regexp.MustCompile(`(?m)^[01]\.\d+\.\d+`).Match(output):
		return 1
	}
	return 0
}
