package caller

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"covey/internal/model"
	"covey/internal/sys/safefile"
)

const maxNoteSize = 1 << 20

// notes is a folder with a file for each batch that this machine has started.
type notes string

func (n notes) path(batchID string) string {
	return filepath.Join(string(n), url.PathEscape(batchID)+".json")
}

func (n notes) put(batchID string, note model.FleetNote) error {
	data, _ := json.Marshal(note) // plain data
	err := os.MkdirAll(string(n), 0o700)
	if err == nil {
		err = safefile.Replace(n.path(batchID), data, nil)
	}
	if err != nil {
		return fmt.Errorf("save where the batch is to land: %w", err)
	}
	return nil
}

// get returns the zero note for a batch of another machine's.
func (n notes) get(batchID string) (note model.FleetNote, _ error) {
	data, err := safefile.Read(n.path(batchID), maxNoteSize)
	if errors.Is(err, fs.ErrNotExist) {
		return note, nil
	} else if err != nil {
		return note, err
	}
	err = json.Unmarshal(data, &note)
	return note, err
}
