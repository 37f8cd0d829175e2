package store

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"covey/internal/model"
)

// AddSteps appends reports of steps to a run's trace.
func (tx *Tx) AddSteps(runID string, steps ...model.Step) {
	if len(steps) == 0 || tx.run(runID) == nil {
		return
	}
	var page []byte
	for i := range steps {
		page = appendStep(page, &steps[i])
	}
	tx.exec(`INSERT INTO step_pages (run_id, steps) VALUES (?, ?)`, runID, page)
}

// Steps returns a run's trace in order of time, with all reports of a step merged.
func (s *Store) Steps(ctx context.Context, runID string) ([]model.Step, error) {
	pages, err := collect(ctx, s.reader, only[[]byte], `SELECT steps FROM step_pages WHERE run_id = ? ORDER BY id`, runID)
	if err != nil {
		return nil, err
	}
	steps := []model.Step{}
	index := map[string]int{}
	for _, page := range pages {
		for len(page) > 0 {
			var step model.Step
			if page, err = cutStep(page, &step); err != nil {
				return nil, fmt.Errorf("read the steps of run %s: %w", runID, err)
			}
			if i, seen := index[step.ID]; seen {
				steps[i] = steps[i].Merge(step)
			} else {
				index[step.ID] = len(steps)
				steps = append(steps, step)
			}
		}
	}
	slices.SortStableFunc(steps, func(a, b model.Step) int { return a.Time.Compare(b.Time) })
	return steps, nil
}

// A page is a row of records. A record is a count of numbers and those numbers,
// then a count of texts and those texts, each after its length; all as varints.
// New fields go at the end of their list, and old pages read as zero there.

func stepTexts(s *model.Step) [5]*string {
	return [...]*string{&s.ID, (*string)(&s.Kind), &s.Tool, &s.Label, &s.Output}
}

func appendStep(page []byte, s *model.Step) []byte {
	numbers := [...]uint64{millis(s.Time), millis(s.EndedAt), 0}
	if s.Failed {
		numbers[2] = 1
	}
	page = binary.AppendUvarint(page, uint64(len(numbers)))
	for _, n := range numbers {
		page = binary.AppendUvarint(page, n)
	}
	texts := stepTexts(s)
	page = binary.AppendUvarint(page, uint64(len(texts)))
	for _, text := range texts {
		page = append(binary.AppendUvarint(page, uint64(len(*text))), *text...)
	}
	return page
}

func cutStep(page []byte, s *model.Step) (rest []byte, err error) {
	next := func() uint64 {
		n, size := binary.Uvarint(page)
		if size <= 0 {
			err = errDamaged
			return 0
		}
		page = page[size:]
		return n
	}
	var numbers [3]uint64
	for i := range min(next(), uint64(len(numbers))) {
		numbers[i] = next()
	}
	s.Time, s.EndedAt, s.Failed = fromMillis(numbers[0]), fromMillis(numbers[1]), numbers[2] == 1
	texts := stepTexts(s)
	for i := range min(next(), uint64(len(texts))) {
		size := next()
		if size > uint64(len(page)) {
			return nil, errDamaged
		}
		*texts[i], page = string(page[:size]), page[size:]
	}
	return page, err
}

func millis(t time.Time) uint64 { return uint64(max(t.UnixMilli(), 0)) }

func fromMillis(ms uint64) time.Time {
	if ms == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(ms)).UTC()
}
