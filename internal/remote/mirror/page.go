package mirror

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"covey/internal/model"
)

// maxPageBytes bounds a line of the stream.
const maxPageBytes = 32 << 20

var errEnded = errors.New("it has closed the connection")

// readPage returns the next page. A line that is cut short is none.
func readPage(lines *bufio.Reader) (page model.Changes, err error) {
	var line []byte
	for {
		part, err := lines.ReadSlice('\n')
		line = append(line, part...)
		switch {
		case len(line) > maxPageBytes:
			return page, fmt.Errorf("it has sent a page of over %d MB", maxPageBytes>>20)
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case errors.Is(err, io.EOF):
			return page, errEnded
		case err != nil:
			return page, err
		}
		if err := json.Unmarshal(line, &page); err != nil {
			return page, fmt.Errorf("it has sent a page that cannot be read: %w", err)
		}
		return page, nil
	}
}
