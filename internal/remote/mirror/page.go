package mirror

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"covey/internal/model"
)

// The bounds of a line of the stream. An element of a list takes up to a kilobyte once it is decoded, however short it is.
const (
	maxPageBytes    = 32 << 20
	maxPageElements = 200_000
	maxForgotten    = 10_000
	// The fleet's cursor names each live batch and open ask. Escaped, it must fit in a request's megabyte of headers.
	maxCursorBytes = 512 << 10
)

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
		return decodePage(line)
	}
}

func decodePage(line []byte) (page model.Changes, err error) {
	if countElements(line) > maxPageElements {
		return page, fmt.Errorf("it has sent a page of over %d items", maxPageElements)
	}
	if err := json.Unmarshal(line, &page); err != nil {
		return page, fmt.Errorf("it has sent a page that cannot be read: %w", err)
	}
	if len(page.Forgotten) > maxForgotten {
		return page, fmt.Errorf("it has forgotten over %d trees at once", maxForgotten)
	}
	if len(page.Cursor) > maxCursorBytes {
		return page, fmt.Errorf("it has sent a cursor of over %d bytes", maxCursorBytes)
	}
	return tidy(page), nil
}

// countElements counts those of all lists in some JSON, and an empty list as one.
func countElements(data []byte) (count int) {
	var open []byte
	inString := false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case inString && c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '[':
			open = append(open, c)
			count++
		case c == '{':
			open = append(open, c)
		case len(open) == 0:
		case c == ']' || c == '}':
			open = open[:len(open)-1]
		case c == ',' && open[len(open)-1] == '[':
			count++
		}
	}
	return count
}
