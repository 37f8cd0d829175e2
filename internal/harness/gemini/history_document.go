package gemini

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"covey/internal/harness"
	"covey/internal/harness/format/jsonvalue"
	"covey/internal/sys/safefile"
)

// Older releases keep a session as one JSON document, which they write anew at every change.

// messagesPerChunk bounds what is stored at once.
const messagesPerChunk = 500

var errDamagedDocument = errors.New("damaged chat file")

func isDocument(path string) bool { return filepath.Ext(path) == ".json" }

// readDocument reads all of a document again whenever its size or time has changed.
func readDocument(ctx context.Context, path string, position []byte, emit func(harness.Chunk) error) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	stamp := fmt.Appendf(nil, "%d %d", info.Size(), info.ModTime().UnixNano())
	if bytes.Equal(stamp, position) {
		return nil
	}
	chunk := harness.Chunk{Restarted: len(position) > 0}
	// Resuming a session copies it to a log, which then has all of it, and more.
	if _, err := os.Stat(path + "l"); err == nil {
		chunk.Position = stamp
		return emit(chunk)
	}

	c := chat{path: path}
	flush := func() error {
		c.Flush(&chunk)
		full := chunk
		chunk = harness.Chunk{}
		return emit(full)
	}
	switch err := c.addDocument(ctx, flush); {
	case errors.Is(err, errDamagedDocument):
		chunk.Skips = []harness.Skip{{Reason: err.Error(), Where: "1", Lossy: true, Damaged: true}}
	case err != nil:
		return err
	}
	chunk.Position = stamp
	return flush()
}

// addDocument takes the messages of a document, and calls flush after each chunk's worth.
func (c *chat) addDocument(ctx context.Context, flush func() error) error {
	content, err := safefile.Read(c.path, safefile.MaxForeignSize)
	if err != nil {
		return err
	}
	document, ok := jsonvalue.Parse(bytes.TrimPrefix(content, []byte("\uFEFF")))
	if !ok {
		return errDamagedDocument
	}
	if !document.Get("messages").StartsWith('[') {
		c.skip(errUnknownRecord, "1")
		return nil
	}
	c.addHeader(document)
	for i, message := range document.Get("messages").List() {
		if err := c.addMessage(message.Object()); err != nil {
			c.skip(err, "message "+strconv.Itoa(i+1))
		}
		if (i+1)%messagesPerChunk > 0 {
			continue
		}
		if err := errors.Join(ctx.Err(), flush()); err != nil {
			return err
		}
	}
	return nil
}
