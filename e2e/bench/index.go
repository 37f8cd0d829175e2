package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"covey/e2e/history"
	"covey/e2e/rig"
	"covey/internal/model"
	"covey/internal/statedir"
)

const sessions = 1000

// indexing is what the first index of one history took.
type indexing struct {
	truth          history.Truth
	took, baseline time.Duration
	peakMiB        float64
}

func index(ctx context.Context, m *rig.Machine) error {
	small, err := firstIndex(ctx, m, sessions, 5)
	if err != nil {
		return err
	}
	fmt.Printf("  %d sessions, %d transcripts, %d MB, %d calls; covey's totals equal the generator's\n",
		sessions, small.truth.Files, small.truth.Bytes/1e6, small.truth.Calls)
	reportRatio("first index, against cat | wc -l", small.took, small.baseline, 5)
	report("peak memory", small.peakMiB, 150, " MiB", "")
	if err := warm(ctx, m); err != nil {
		return err
	}
	if err := storeSize(m, small.truth.Bytes); err != nil {
		return err
	}

	large, err := firstIndex(ctx, m, 12*sessions, 3) // ten times the bytes, since one session in each is huge
	if err != nil {
		return err
	}
	reportRatio(fmt.Sprintf("first index of %.1f× the bytes", float64(large.truth.Bytes)/float64(small.truth.Bytes)), large.took, small.took, 12)
	fmt.Printf("  cat | wc -l takes %s for those bytes, %.1f× as long\n", rounded(large.baseline), float64(large.baseline)/float64(small.baseline))
	report("its peak memory", large.peakMiB/small.peakMiB, 2, "×", fmt.Sprintf("%.0f MiB", large.peakMiB))
	return nil
}

func projectsDir(m *rig.Machine) string { return filepath.Join(m.Home, ".claude", "projects") }

func countLines(ctx context.Context, m *rig.Machine) func() error {
	return command(ctx, m, "sh", "-c", `find "$0" -name '*.jsonl' -exec cat {} + | wc -l`, projectsDir(m))
}

// firstIndex times "covey usage" with no daemon and no store, and leaves the daemon running.
func firstIndex(ctx context.Context, m *rig.Machine, sessions, rounds int) (result indexing, err error) {
	if err := os.RemoveAll(projectsDir(m)); err != nil {
		return result, err
	}
	if result.truth, err = history.Generate(projectsDir(m), sessions, 1); err != nil {
		return result, err
	}
	syscall.Sync() // or writing the history back competes with reading it
	dir, err := statedir.Find(m.Env)
	if err != nil {
		return result, err
	}
	forget := func() error {
		return errors.Join(command(ctx, m, "covey", "daemon", "stop")(), os.RemoveAll(string(dir)))
	}
	took, err := medians(rounds, forget, countLines(ctx, m), func() error {
		out, err := m.Output(ctx, "covey", "usage", "--json")
		var got model.UsageReport
		if err = errors.Join(err, json.Unmarshal([]byte(out), &got)); err != nil {
			return err
		}
		if want := result.truth; got.Total.Tokens != want.Tokens || got.Subagents.Tokens != want.SubagentTokens || got.Total.Calls != int64(want.Calls) {
			return fmt.Errorf("covey counts %+v, and the truth is %+v", got.Total, want)
		}
		return nil
	})
	if err != nil {
		return result, err
	}
	result.baseline, result.took = took[1], took[2]
	_, pid, err := connect(ctx, m)
	if err == nil {
		result.peakMiB, err = peakMiB(pid)
	}
	return result, err
}

func warm(ctx context.Context, m *rig.Machine) error {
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
	paths, err := filepath.Glob(filepath.Join(projectsDir(m), "*", "*.jsonl"))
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

// reportLatency causes a hundred changes in turn, and prints the time until each one's event.
func reportLatency(ctx context.Context, m *rig.Machine, what string, targetMS float64, cause func(n int) (func(model.Event) bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	c, _, err := connect(ctx, m)
	if err != nil {
		return err
	}
	info, err := c.Daemon(ctx)
	if err != nil {
		return err
	}
	next, stop := iter.Pull2(c.Events(ctx, info.Seq, ""))
	defer stop()
	samples := make([]time.Duration, 100)
	for n := range samples {
		start := time.Now()
		isEffect, err := cause(n)
		for event := (model.Event{}); err == nil && !isEffect(event); {
			event, err, _ = next()
		}
		if err != nil {
			return fmt.Errorf("%s: %w", what, err)
		}
		samples[n] = time.Since(start)
	}
	report(what, milliseconds(percentile(samples, 95)), targetMS, " ms", "median "+rounded(percentile(samples, 50)))
	return nil
}

func storeSize(m *rig.Machine, source int64) error {
	dir, err := statedir.Find(m.Env)
	if err != nil {
		return err
	}
	files, err := filepath.Glob(dir.Store() + "*")
	var size int64
	for _, path := range files {
		if info, err := os.Stat(path); err == nil {
			size += info.Size()
		}
	}
	report("size of the store, with its log", 100*float64(size)/float64(source), 15, "%", fmt.Sprintf("%d MB", size/1e6))
	return err
}
