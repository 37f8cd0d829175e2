package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"covey/e2e/history"
	"covey/e2e/rig"
	"covey/internal/model"
)

const sessions, tinySessions = 1000, 30_000

// indexResult is what the first index of one history took.
type indexResult struct {
	truth          history.Truth
	took, baseline time.Duration
	peakMiB        float64
}

func index(ctx context.Context, m *rig.Machine) error {
	small, err := firstIndex(ctx, m, history.Generate, sessions, 5)
	if err != nil {
		return err
	}
	fmt.Printf("  %d sessions, %d transcripts, %d MB, %d calls; covey's totals equal the generator's\n",
		sessions, small.truth.Files, small.truth.Bytes/1e6, small.truth.Calls)
	reportRatio("first index, against cat | wc -l", small.took, small.baseline, 2)
	report("peak memory", small.peakMiB, 64, " MiB", "")
	if err := warm(ctx, m); err != nil {
		return err
	}
	if err := storeSize(m, small.truth.Bytes, 15); err != nil {
		return err
	}

	large, err := firstIndex(ctx, m, history.Generate, 12*sessions, 3) // ten times the bytes, since one session in each is huge
	if err != nil {
		return err
	}
	reportRatio(fmt.Sprintf("first index of %.1f× the bytes", float64(large.truth.Bytes)/float64(small.truth.Bytes)), large.took, small.took, 12)
	fmt.Printf("  cat | wc -l takes %s for those bytes, %.1f× as long\n", rounded(large.baseline), float64(large.baseline)/float64(small.baseline))
	report("its peak memory", large.peakMiB/small.peakMiB, 2, "×", fmt.Sprintf("%.0f MiB", large.peakMiB))
	return nil
}

func countLines(ctx context.Context, m *rig.Machine) func() error {
	return command(ctx, m, "sh", "-c", `find "$0" -name '*.jsonl' -exec cat {} + | wc -l`, m.ClaudeProjects())
}

// tinyIndex is for a history in which what is kept of each session and file outweighs the text.
func tinyIndex(ctx context.Context, m *rig.Machine) error {
	tiny, err := firstIndex(ctx, m, history.GenerateTiny, tinySessions, 1)
	if err != nil {
		return err
	}
	fmt.Printf("  %d sessions, %d MB, in %s; covey's totals equal the generator's\n", tinySessions, tiny.truth.Bytes/1e6, rounded(tiny.took))
	report("peak memory", tiny.peakMiB, 150, " MiB", "")
	if err := checkTotals(ctx, m, tiny.truth); err != nil { // by now the daemon has emptied its log
		return err
	}
	return storeSize(m, tiny.truth.Bytes, 200)
}

type generator func(projectsDir string, sessions int, seed uint64) (history.Truth, error)

// firstIndex times "covey usage" with no daemon and no store, and leaves the daemon running.
func firstIndex(ctx context.Context, m *rig.Machine, generate generator, sessions, rounds int) (result indexResult, err error) {
	if err := os.RemoveAll(m.ClaudeProjects()); err != nil {
		return result, err
	}
	result.truth, err = generate(m.ClaudeProjects(), sessions, 1)
	if err != nil {
		return result, err
	}
	syscall.Sync() // or writing the history back competes with reading it
	took, err := medians(rounds, dropState(ctx, m), countLines(ctx, m), func() error { return checkTotals(ctx, m, result.truth) })
	if err != nil {
		return result, err
	}
	result.baseline, result.took = took[1], took[2]
	_, pid, err := connect(ctx, m)
	if err == nil {
		result.peakMiB, err = rig.PeakMiB(pid)
	}
	return result, err
}

// dropState is an action that stops the daemon and removes its store.
func dropState(ctx context.Context, m *rig.Machine) func() error {
	return func() error {
		return errors.Join(command(ctx, m, "covey", "daemon", "stop")(), os.RemoveAll(string(m.State())))
	}
}

// checkTotals runs "covey usage".
func checkTotals(ctx context.Context, m *rig.Machine, want history.Truth) error {
	got, err := query[model.UsageReport](ctx, m, "usage")
	if err != nil {
		return err
	}
	if got.Total.Tokens != want.Tokens || got.Subagents.Tokens != want.SubagentTokens || got.Total.Calls != int64(want.Calls) {
		return fmt.Errorf("covey counts %+v, and the truth is %+v", got.Total, want)
	}
	return nil
}

func warm(ctx context.Context, m *rig.Machine) error {
	if err := awaitSearchIndex(ctx, m); err != nil {
		return err
	}
	took, err := medians(15, countLines(ctx, m), command(ctx, m, "covey", "usage"), command(ctx, m, "covey", "ps"))
	if err != nil {
		return err
	}
	reportRatio("warm covey usage", took[1], took[0], 0.25)
	reportRatio("warm covey ps", took[2], took[0], 0.25)
	if err := appendLatency(ctx, m); err != nil {
		return err
	}
	_, pid, err := connect(ctx, m)
	if err != nil {
		return err
	}
	return reportIdle(ctx, "idle daemon", 0.5, pid)
}

// appendLatency adds a call to the largest transcript, again and again, and waits for its event.
func appendLatency(ctx context.Context, m *rig.Machine) error {
	paths, err := filepath.Glob(filepath.Join(m.ClaudeProjects(), "*", "*.jsonl"))
	if err != nil {
		return err
	}
	var largest string
	var size int64
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Size() > size {
			largest, size = path, info.Size()
		}
	}
	file, err := os.OpenFile(largest, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return reportLatency(ctx, m, "appended line to event, p95", 100, func(n int) (func(model.Event) bool, error) {
		reply := fmt.Sprint("reply ", n)
		_, err := fmt.Fprintf(file, `{"type":"assistant","uuid":"u%d","timestamp":%q,"message":{"id":"msg_%[1]d","model":"claude-haiku-4-5",`+
			`"content":[{"type":"text","text":%[3]q}],"stop_reason":"end_turn","usage":{"output_tokens":1}}}`+"\n",
			n, time.Now().Format(time.RFC3339Nano), reply)
		return func(e model.Event) bool { return e.Run != nil && e.Run.Result == reply }, err
	})
}

func storeSize(m *rig.Machine, source int64, targetPercent float64) error {
	return reportSize("size of the store, with its log", m.State().Store(), source, targetPercent)
}

// reportSize prints the size of a database's files, as a share of that of their source.
func reportSize(what, database string, source int64, targetPercent float64) error {
	files, err := filepath.Glob(database + "*")
	var size int64
	for _, path := range files {
		if info, err := os.Stat(path); err == nil {
			size += info.Size()
		}
	}
	report(what, 100*float64(size)/float64(source), targetPercent, "%", fmt.Sprintf("%d MB", size/1e6))
	return err
}
