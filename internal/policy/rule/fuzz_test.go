package rule

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"covey/internal/model"
)

// tracer makes a bash in which go prints its arguments and nothing else can run: no program is
// found, nearly all builtins are off, and restricted mode refuses a redirection or a path.
const tracer = `
go() { printf '%s\1' go "$@" >&2; printf '\2' >&2; }
PATH=/nonexistent
for name in $(compgen -b); do case $name in printf|eval|set|enable) ;; *) enable -n "$name"; esac; done
set -r
enable -n set enable
eval "$1"`

// FuzzAllowance has a real bash run each line that "go test *" allows.
func FuzzAllowance(f *testing.F) {
	bash, err := exec.LookPath("bash")
	if err != nil && os.Getenv("CI") == "true" {
		f.Fatal(err)
	} else if err != nil {
		f.Skip("this test needs bash; install it with your package manager")
	}
	for _, line := range slices.Concat(allowedTests, otherTests) {
		f.Add(line[:min(len(line), 100)])
	}
	set, dir := setOf(f, "allow shell go test *"), f.TempDir()
	f.Fuzz(func(t *testing.T, line string) {
		commands, _ := plainCommands(line)
		if set.Judge("", command(line)).Finding != model.FindingAllow || slices.ContainsFunc(commands, isChangeOfDir) {
			return
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		cmd := exec.CommandContext(ctx, bash, "--norc", "-c", tracer, "bash", line)
		cmd.Dir, cmd.Env = dir, []string{"HOME=/home/me"}
		output, _ := cmd.CombinedOutput() // a line may fail by "!"

		if strings.Contains(string(output), "syntax error") && !strings.Contains(line, "syntax error") {
			return // bash is the stricter, and runs none of that
		}
		if !strings.HasSuffix(string(output), "\x02") {
			t.Fatalf("%q is allowed, and bash says %q", line, output)
		}
		if strings.Contains(line, "|") {
			return // the output of a pipe's commands is interleaved
		}
		for call := range strings.SplitSeq(strings.TrimSuffix(string(output), "\x01\x02"), "\x01\x02") {
			ran := slices.DeleteFunc(strings.Split(call, "\x01"), func(argument string) bool { return argument == "" })
			if !slices.ContainsFunc(commands, func(words []word) bool { return slices.Equal(ran, writtenOut(words)) }) {
				t.Fatalf("%q is allowed as %v, and bash runs %q", line, commands, ran)
			}
		}
	})
}

// writtenOut leaves out the substitutions, which come out empty.
func writtenOut(words []word) (texts []string) {
	for _, w := range words {
		if w.text != "" {
			texts = append(texts, w.text)
		}
	}
	return texts
}

// FuzzDenial puts a denied command before and after any line, where it must never pass.
func FuzzDenial(f *testing.F) {
	for _, line := range slices.Concat(allowedTests, otherTests) {
		f.Add(line[:min(len(line), 100)], "go * -x")
	}
	set := setOf(f, "allow shell *", "deny shell git push *")
	f.Fuzz(func(t *testing.T, line, match string) {
		lines := []string{"git push\n" + line}
		if _, err := plainCommands(line); err == nil {
			lines = append(lines, line+"\ngit push")
		}
		for _, line := range lines {
			if got := set.Judge("", command(line)).Finding; got != model.FindingDeny && got != model.FindingUnsure {
				t.Fatalf("%q is %s", line, got)
			}
		}

		// Whatever the pattern, what it allows it also denies.
		allowance := allow(model.ToolShell, match)
		denial := model.Rule{Tool: model.ToolShell, Match: match, Decision: model.PolicyDeny}
		isAllowed := Set{[]model.Rule{allowance}, scope}.Judge("", command(line)).Finding == model.FindingAllow
		if got := (Set{[]model.Rule{allowance, denial}, scope}).Judge("", command(line)).Finding; isAllowed && got != model.FindingDeny {
			t.Fatalf("%q allows %q, and as a denial finds it %s", match, line, got)
		}
	})
}
