package relay

import (
	"io"
	"strconv"
)

// MaxStatus bounds what the daemon is given of a status line's input, which is a few kilobytes.
const MaxStatus = 1 << 20

// IsStatusPass reports whether covey's arguments are those of a status line that passes its input on.
func IsStatusPass(args []string) bool {
	return len(args) == 3 && args[0] == "statusline" && isName(args[1]) && args[2] == "--pass"
}

// PassStatus copies a status line's input to out, and gives it to the daemon.
func PassStatus(harness string, in io.Reader, out io.Writer, getenv func(string) string) error {
	input, err := io.ReadAll(io.LimitReader(in, MaxStatus))
	if err != nil {
		return err
	}
	SendStatus(harness, input, getenv) // first, since a command that reads no input ends this one at its write
	if _, err := out.Write(input); err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return err
}

// SendStatus gives a status line's input to the daemon, if that runs. It waits for no reply.
func SendStatus(harness string, input []byte, getenv func(string) string) {
	socket, _ := readAddress(getenv)
	conn, err := dial(socket)
	if err != nil {
		return
	}
	defer conn.Close()
	head := "POST /api/v1/statusline/" + harness + " HTTP/1.0\r\nContent-Length: " + strconv.Itoa(len(input)) + "\r\n\r\n"
	_, _ = conn.Write(append([]byte(head), input...)) // the next one makes up for it
}
