package link

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Protocol numbers what the two ends expect of each other. Routes and fields are only ever added, which needs no new number.
const Protocol = 1

const (
	greetingMark = "covey-link "
	// maxChatter is how much a login shell may print before the greeting.
	maxChatter = 1 << 20
)

var errChatter = errors.New("it printed over 1 MB, and no greeting")

// ProtocolError says that the other end speaks another protocol.
type ProtocolError struct {
	Protocol int
	Version  string
}

func (e *ProtocolError) Error() string {
	return fmt.Sprintf("covey %s speaks protocol %d, and this one %d", e.Version, e.Protocol, Protocol)
}

// noGreetingError says that the output has ended before a greeting.
type noGreetingError struct{ lastLine string }

func (*noGreetingError) Error() string { return "it has not greeted" }

func greet(w io.Writer, version string) error {
	_, err := fmt.Fprintf(w, "\n%s%d %s\n", greetingMark, Protocol, version) // the chatter may have left a line open
	return err
}

// awaitGreeting skips the lines before the greeting, and returns the version in it.
func awaitGreeting(r *bufio.Reader) (version string, err error) {
	lastLine := ""
	for skipped := 0; skipped < maxChatter; {
		line, err := r.ReadSlice('\n')
		lastLine = cmp.Or(strings.TrimSpace(string(line)), lastLine)
		switch {
		case errors.Is(err, io.EOF):
			return "", &noGreetingError{lastLine}
		case err != nil && !errors.Is(err, bufio.ErrBufferFull):
			return "", err
		}
		skipped += len(line)
		rest, isGreeting := strings.CutPrefix(string(line), greetingMark)
		var protocol int
		if _, err := fmt.Sscanf(rest, "%d %64s", &protocol, &version); !isGreeting || err != nil {
			continue
		}
		if protocol != Protocol {
			return "", &ProtocolError{protocol, version}
		}
		return version, nil
	}
	return "", errChatter
}
