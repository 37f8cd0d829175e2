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
)

const (
	versionTimeout = 20 * time.Second
	// maxVersionOutput leaves room for a wrapper's own words.
	maxVersionOutput = 64 << 10
)

// versionCache remembers the major versions of programs, since to ask one takes up to a second.
type versionCache struct {
	// asking has room for one caller, so that a batch asks once. Unlike a mutex, it lets a cancelled one go.
	asking chan struct{}
	known  sync.Map // of knownProgram, by path
}

// knownProgram is a program's file as it was when it was asked.
type knownProgram struct {
	file  os.FileInfo
	major int
}

// major returns a program's major version. It is 0 if the program is missing or does not say, which is not remembered.
func (c *versionCache) major(ctx context.Context, program string, env model.Env) int {
	file, err := os.Stat(program)
	if err != nil {
		return 0
	}
	if major, ok := c.lookUp(program, file); ok {
		return major
	}
	select {
	case c.asking <- struct{}{}:
		defer func() { <-c.asking }()
	case <-ctx.Done():
		return 0
	}
	if major, ok := c.lookUp(program, file); ok {
		return major
	}
	major := majorVersion(askVersion(ctx, program, env))
	if major != 0 {
		c.known.Store(program, knownProgram{file, major})
	}
	return major
}

func (c *versionCache) lookUp(program string, file os.FileInfo) (major int, ok bool) {
	found, _ := c.known.Load(program)
	known, ok := found.(knownProgram)
	return known.major, ok && isUnchanged(known.file, file)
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
