package store

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"covey/internal/model"
	"covey/internal/price"
)

// closedStore returns the path of a store of some hundred pages.
func closedStore(t *testing.T, statements ...string) string {
	path := filepath.Join(t.TempDir(), "covey.db")
	s := must(Open(t.Context(), path, price.New(nil)))
	defer s.Close()
	write(t, s, func(tx *Tx) {
		for i := range 300 {
			tx.PutRun(model.Run{ID: fmt.Sprint("run", i), Status: model.StatusCompleted, Result: strings.Repeat("x", 3000)})
		}
	})
	for _, statement := range statements {
		must(s.writer.Exec(statement))
	}
	return path
}

func refusedUntouched(t *testing.T, path string) error {
	t.Helper()
	before := must(os.ReadFile(path))
	s, err := Open(t.Context(), path, price.New(nil))
	if err == nil {
		s.Close()
		t.Fatal("it opened")
	}
	if !bytes.Equal(before, must(os.ReadFile(path))) {
		t.Error("the file was changed")
	}
	return err
}

func TestNewerStoreIsRefusedUntouched(t *testing.T) {
	const newer = `INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, 1);`
	const newerSQL = `PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = sql || ', NOVEL' WHERE name = 'audit'`
	for _, statement := range []string{newer, newer + newerSQL} {
		err := refusedUntouched(t, closedStore(t, statement))
		if errors.Is(err, ErrDamaged) || !strings.Contains(model.AsError(err).Sentences(), "format 999, and this covey knows") {
			t.Errorf("got %v", err)
		}
	}
}

func TestALinkToAStoreThatIsAwayIsNotReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "covey.db")
	must(0, os.Symlink("unmounted/covey.db", path))
	s, err := Open(t.Context(), path, price.New(nil))
	if err == nil {
		s.Close()
	}
	if _, notALink := os.Readlink(path); err == nil || errors.Is(err, ErrDamaged) || notALink != nil {
		t.Errorf("got %v and %v", err, notALink)
	}
}

func TestAStoreOpensAfterAKillInMidWrite(t *testing.T) {
	for _, mode := range []string{"WAL", "DELETE"} { // the latter is that of a new store, and of a backup
		path, left := closedStore(t), filepath.Join(t.TempDir(), "covey.db")
		must(0, withDatabase(path, pragmas("journal_mode("+mode+")", "cache_size(1)"), func(db *sql.DB) error {
			must(db.Exec(`DELETE FROM runs WHERE id = 'run0'; BEGIN; UPDATE runs SET status = 'lost', result = result || 'y'`))
			for _, ending := range fileSuffixes {
				if data, err := os.ReadFile(path + ending); err == nil {
					must(0, os.WriteFile(left+ending, data, 0o600))
				}
			}
			return nil
		}))
		s, err := Open(t.Context(), left, price.New(nil))
		if err != nil {
			t.Fatalf("%s: %v", mode, err)
		}
		if got := must(collect(t.Context(), s.reader, only[string], `SELECT id FROM runs WHERE status = 'completed'`)); len(got) != 299 {
			t.Errorf("%s: %d runs are left", mode, len(got))
		}
		s.Close()
	}
}

func TestDamageIsFoundAndTheStoreKept(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"empty":       func([]byte) []byte { return nil },
		"text":        func([]byte) []byte { return bytes.Repeat([]byte("not a database\n"), 1000) },
		"cut in half": func(data []byte) []byte { return data[:len(data)/2] },
		"a hole":      func(data []byte) []byte { clear(data[len(data)/2:][:40_000]); return data },
	} {
		t.Run(name, func(t *testing.T) {
			path := closedStore(t)
			damaged := damage(must(os.ReadFile(path)))
			must(0, os.WriteFile(path, damaged, 0o600))
			if err := refusedUntouched(t, path); !errors.Is(err, ErrDamaged) {
				t.Fatalf("got %v", err)
			}
			aside := must(SetAside(path))
			must(Open(t.Context(), path, price.New(nil))).Close()
			if found := DamagedFiles(path); len(found) != 1 || found[0] != aside || !bytes.Equal(must(os.ReadFile(aside)), damaged) {
				t.Errorf("set aside as %s, and found as %v", aside, found)
			}
		})
	}
}

func TestAMigrationBacksUpFirst(t *testing.T) {
	for statement, wantRuns := range map[string]int{`DELETE FROM runs;`: 0, "DELETE FROM runs;\nNOT SQL;": 300} {
		path, later := closedStore(t), fstest.MapFS{"999_later.sql": {Data: []byte("-- +goose Up\n" + statement)}}
		for _, name := range must(fs.Glob(migrationFiles, "migrations/*")) {
			later[filepath.Base(name)] = &fstest.MapFile{Data: must(migrationFiles.ReadFile(name))}
		}
		err := ensureCurrent(t.Context(), path, later)
		backups := must(filepath.Glob(path + ".format-*"))
		if len(backups) != 1 || (err != nil) != (wantRuns > 0) || err != nil && !strings.Contains(err.Error(), backups[0]) {
			t.Fatalf("%q gave %v, and the backups %v", statement, err, backups)
		}
		for file, want := range map[string]int{path: wantRuns, backups[0]: 300} {
			var runs int
			must(0, withDatabase(file, readerOptions, func(db *sql.DB) error { return db.QueryRow(`SELECT count(*) FROM runs`).Scan(&runs) }))
			if runs != want {
				t.Errorf("after %q, %s has %d runs, want %d", statement, file, runs, want)
			}
		}
	}
}

func TestOnlyAFreshBackupUndoesAMigration(t *testing.T) {
	backup, path := closedStore(t), closedStore(t, `DELETE FROM runs; INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, 1)`)
	now, formats := time.Now(), must(fs.Glob(migrationFiles, "migrations/*.sql"))
	must(0, os.Rename(backup, fmt.Sprintf("%s.format-%d-%s", path, len(formats), now.Format(stampLayout))))

	if must(UndoMigration(t.Context(), path, now.Add(time.Minute))) {
		t.Fatal("a backup from before the restart has replaced the store")
	}
	if !must(UndoMigration(t.Context(), path, now)) {
		t.Fatal("the migration stands")
	}
	s := must(Open(t.Context(), path, price.New(nil)))
	defer s.Close()
	must(s.Run(t.Context(), "run7"))
}
