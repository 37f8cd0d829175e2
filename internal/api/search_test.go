package api_test

import (
	"errors"
	"io/fs"
	"net/http"
	"os"
	"testing"

	"covey/internal/daemon/daemontest"
	"covey/internal/model"
)

func TestAnEditOfTheSearchSettingCountsAtOnce(t *testing.T) {
	t.Parallel()
	m := daemontest.Start(t)
	c, ctx := m.Client, m.Context()
	expectBuilt := func() {
		t.Helper()
		index, err := c.SyncSearchIndex(ctx)
		if _, statErr := os.Stat(m.Dir.SearchIndex()); err != nil || statErr != nil || !index.Complete {
			t.Errorf("the index is %+v (%v, %v)", index, err, statErr)
		}
	}
	expectBuilt()

	m.WriteSettings(`{"search": false}`)
	expectCode(t, errorOf(c.Search(ctx, model.SearchQuery{Text: "x"})), model.CodeConflict, `"search": false`)
	expectCode(t, errorOf(c.SearchIndex(ctx)), model.CodeConflict, `"search": false`)
	expectCode(t, c.RebuildSearchIndex(ctx), model.CodeConflict, `"search": false`)
	if _, err := os.Stat(m.Dir.SearchIndex()); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the index is still there (%v)", err)
	}

	m.WriteSettings(`{}`)
	must(t, c.RebuildSearchIndex(ctx))
	expectBuilt()
	asWorker := http.Header{model.PlaceHeader: {m.Env.With(model.RunVariable, "some-run").AsPlace()}}
	if got := send(t, m, "GET /search?q=x", "", asWorker); got.status != http.StatusOK {
		t.Errorf("a worker that searches gets %d", got.status)
	}
}
