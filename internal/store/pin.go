package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// pins are second names, as hard links, of the files of an open store. A file that is deleted gets
// its name back from them. It is still the file that SQLite has open, so nothing is lost.
type pins struct {
	mu    sync.Mutex
	files []pinnedFile
	// conn stays open, since SQLite removes its log when the last connection closes, and later makes another.
	conn *sql.Conn
}

type pinnedFile struct {
	path string
	info fs.FileInfo
}

// pinPath is a hidden name, which "rm covey.db*" spares.
func pinPath(path string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".pin")
}

// Pin lets the store outlast the deletion of its files, until it is closed. It fails on a file system without hard links.
func (s *Store) Pin(ctx context.Context) error {
	s.reader.SetMaxOpenConns(maxReaders + 1)
	conn, err := s.reader.Conn(ctx)
	if err != nil {
		return err
	}
	s.pins.mu.Lock()
	defer s.pins.mu.Unlock()
	s.pins.conn = conn
	if _, err := conn.ExecContext(ctx, `SELECT count(*) FROM sqlite_schema`); err != nil { // a read opens the log
		return err
	}
	for _, path := range []string{s.path + "-wal", s.path + "-shm", s.path} {
		_ = os.Remove(pinPath(path)) // a killed daemon leaves them; Link reports one that stays
		info, err := os.Stat(path)
		if err == nil {
			err = os.Link(path, pinPath(path))
		}
		if err != nil {
			return fmt.Errorf("pin the store: %w", err)
		}
		s.pins.files = append(s.pins.files, pinnedFile{path, info})
	}
	return nil
}

// Restore puts back the files of a pinned store that have been deleted, and returns their paths.
func (s *Store) Restore() (restored []string) { return s.pins.restore() }

func (p *pins) restore() (restored []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, file := range p.files {
		if _, err := os.Lstat(file.path); errors.Is(err, fs.ErrNotExist) && file.isPinned() && os.Link(pinPath(file.path), file.path) == nil {
			restored = append(restored, file.path)
		}
	}
	return restored
}

// isPinned is false once the whole folder has been removed, and may be another store's.
func (f pinnedFile) isPinned() bool {
	pin, err := os.Lstat(pinPath(f.path))
	return err == nil && os.SameFile(pin, f.info)
}

func (p *pins) release() (err error) {
	p.restore()
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, file := range p.files {
		if file.isPinned() {
			err = errors.Join(err, os.Remove(pinPath(file.path)))
		}
	}
	if p.conn != nil {
		err = errors.Join(err, p.conn.Close())
	}
	p.files, p.conn = nil, nil
	return err
}

// restoringConnector keeps a new connection from making an empty store in the place of a deleted one.
type restoringConnector struct {
	driver.Connector
	pins *pins
}

func (c restoringConnector) Connect(ctx context.Context) (driver.Conn, error) {
	c.pins.restore()
	return c.Connector.Connect(ctx)
}
