package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"covey/e2e/rig"
)

// report prints a figure beside its target, which is an upper bound.
func report(what string, figure, target float64, unit, detail string) {
	printFigure(figure <= target, what, figure, fmt.Sprintf("%s (at most %g%[1]s)  %[3]s", unit, target, detail))
}

// reportAtLeast is report for a target that is a lower bound.
func reportAtLeast(what string, figure, target float64, unit, detail string) {
	printFigure(figure >= target, what, figure, fmt.Sprintf("%s (at least %g%[1]s)  %[3]s", unit, target, detail))
}

func printFigure(isMet bool, what string, figure float64, rest string) {
	verdict := "MISSED"
	if isMet {
		verdict = "met   "
	}
	fmt.Printf("  %s  %-44s %7.2f%s\n", verdict, what, figure, rest)
}

// reportRatio prints one time as a multiple of another.
func reportRatio(what string, took, baseline time.Duration, target float64) {
	report(what, float64(took)/float64(baseline), target, "×", fmt.Sprintf("%s against %s", rounded(took), rounded(baseline)))
}

func rounded(d time.Duration) string { return fmt.Sprintf("%.1f ms", milliseconds(d)) }

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func percentile(samples []time.Duration, p int) time.Duration {
	return slices.Sorted(slices.Values(samples))[len(samples)*p/100]
}

// medians times some actions in turn, so that a change in the machine's load
// affects them alike. The first round only warms up.
func medians(rounds int, actions ...func() error) ([]time.Duration, error) {
	start := time.Now()
	return mediansBy(func() time.Duration { return time.Since(start) }, rounds, actions...)
}

// mediansBy is medians by any clock.
func mediansBy(clock func() time.Duration, rounds int, actions ...func() error) ([]time.Duration, error) {
	samples := make([][]time.Duration, len(actions))
	for range rounds + 1 {
		for i, action := range actions {
			start := clock()
			if err := action(); err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], clock()-start)
		}
	}
	middle := make([]time.Duration, len(actions))
	for i := range samples {
		middle[i] = percentile(samples[i][1:], 50)
	}
	return middle, nil
}

// command is an action that runs a program, which must succeed.
func command(ctx context.Context, m *rig.Machine, name string, args ...string) func() error {
	return func() error {
		_, err := m.Output(ctx, name, args...)
		return err
	}
}

// query runs a command of covey's that must succeed, and returns its report.
func query[T any](ctx context.Context, m *rig.Machine, args ...string) (answer T, err error) {
	out, err := m.Output(ctx, "covey", append(args, "--json")...)
	if err != nil {
		return answer, err
	}
	err = json.Unmarshal([]byte(out), &answer)
	return answer, err
}
