package store

import (
	"context"

	"covey/internal/model"
)

const askColumns = `id, run_id, kind, state, tool, summary, detail, input, ruling, questions, actions, created_at, host`

func askFields(a *model.Ask) []any {
	return []any{
		&a.ID, &a.RunID, &a.Kind, &a.State, &a.Tool, &a.Summary, &a.Detail,
		jsonColumn{&a.Input},
		jsonColumn{&a.Ruling},
		jsonColumn{&a.Questions},
		jsonColumn{&a.Actions},
		timeColumn{&a.CreatedAt},
		&a.Host,
	}
}

const (
	selectAsks      = `SELECT ` + askColumns + ` FROM asks `
	selectOpenAsks  = selectAsks + `WHERE state = 'open' ORDER BY created_at, seq`
	selectLocalAsks = selectAsks + `WHERE state = 'open' AND ` + isLocal + ` ORDER BY created_at, seq`
)

var replaceAsk = insertInto(`REPLACE INTO asks`, askColumns+`, seq`)

// PutAsk stores an ask.
func (tx *Tx) PutAsk(ask model.Ask) {
	tx.exec(replaceAsk, append(askFields(&ask), tx.nextSeq())...)
}

// OpenAsks returns the asks that wait for a person, the oldest first.
func (s *Store) OpenAsks(ctx context.Context) ([]model.Ask, error) {
	return collect(ctx, s.reader, askFields, selectOpenAsks)
}

// LocalAsks is OpenAsks without the copies.
func (s *Store) LocalAsks(ctx context.Context) ([]model.Ask, error) {
	return collect(ctx, s.reader, askFields, selectLocalAsks)
}

// FindAsk returns the ask that ref names: by a unique prefix of its id, or as
// the one open ask of a run and its descendants.
func (s *Store) FindAsk(ctx context.Context, ref string) (model.Ask, error) {
	ids, err := s.idsWithPrefix(ctx, "asks", ref)
	if err == nil && len(ids) == 0 {
		ids, err = s.openAsksUnder(ctx, ref)
	}
	if err != nil {
		return model.Ask{}, err
	}
	if len(ids) > 1 {
		return model.Ask{}, ambiguous(ref, ids).WithFix(`Name one ask by its id; "covey asks" lists them.`)
	}
	var ask model.Ask
	err = s.reader.QueryRowContext(ctx, selectAsks+`WHERE id = ?`, ids[0]).Scan(askFields(&ask)...)
	return ask, err
}

func (s *Store) openAsksUnder(ctx context.Context, runRef string) ([]string, error) {
	const fix = `"covey asks" lists what waits for an answer.`
	runID, err := s.FindRun(ctx, runRef)
	if model.IsNotFound(err) {
		return nil, model.NotFound("no ask or run is named %q", runRef).WithFix(fix)
	} else if err != nil {
		return nil, err
	}
	ids, err := collect(ctx, s.reader, only[string],
		withTrees(`SELECT ?`)+`SELECT id FROM asks WHERE state = 'open' AND run_id IN tree ORDER BY created_at`, runID)
	if err == nil && len(ids) == 0 {
		err = model.Conflict("run %s is not waiting for an answer", model.ShortID(runID)).WithFix(fix)
	}
	return ids, err
}
