package store

import "context"

// Trust records that a file is trusted for as long as it has this hash.
func (tx *Tx) Trust(path, hash string) {
	tx.exec(`REPLACE INTO trusted_files (path, hash) VALUES (?, ?)`, path, hash)
}

// Distrust forgets that a file was trusted.
func (tx *Tx) Distrust(path string) { tx.exec(`DELETE FROM trusted_files WHERE path = ?`, path) }

// TrustedFiles returns the hashes of the trusted files, by path.
func (s *Store) TrustedFiles(ctx context.Context) (map[string]string, error) {
	var path, hash string
	hashes := map[string]string{}
	err := each(ctx, s.reader, []any{&path, &hash}, func() { hashes[path] = hash }, `SELECT path, hash FROM trusted_files`)
	return hashes, err
}
