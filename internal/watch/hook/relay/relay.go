// Package relay is the start of "covey hook": it passes a hook's input to the daemon, and for most hooks that is all.
//
// A hook runs several times for each tool call, and initializing covey's libraries would take most of its time.
// So this runs before them, which it can only because it imports next to nothing: not net, nor even strings.
package relay

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// MaxInput bounds a hook's input.
const MaxInput = 64 << 20

const (
	// greetingTimeout is how long the daemon may take to show that it is not frozen.
	greetingTimeout = 150 * time.Millisecond
	// replyTimeout is how long it may then take over its first reply, which is less than any hook's time limit.
	replyTimeout = 3 * time.Second
)

// IsCall reports whether covey's arguments are those of a harness's hook.
func IsCall(args []string) bool {
	asksForHelp := len(args) == 2 && (args[1] == "--help" || args[1] == "-h")
	return len(args) > 0 && args[0] == "hook" && !asksForHelp
}

// Call is a hook that has more to do.
type Call struct {
	Harness string
	Input   []byte
	Time    time.Time
	// Daemon is the connection on which the replies come, after those in Received. It is nil if no daemon took the input.
	Daemon   *os.File
	Received []byte
}

// Forward passes a hook's input on, given the arguments after "hook". It returns nil if the hook is done.
func Forward(args []string, input []byte, getenv func(string) string) *Call {
	if len(args) != 1 || !isName(args[0]) || getenv(workerVariable) != "" {
		return nil
	}
	call := &Call{Harness: args[0], Input: input, Time: time.Now()}
	socket, variables := readAddress(getenv)
	conn, err := dial(socket)
	if err != nil {
		return call
	}
	if _, err := conn.Write(call.request(variables, getenv)); err != nil {
		conn.Close()
		return call
	}
	replies, err := awaitReply(conn)
	if err == nil && string(replies[:len(emptyReply)]) != emptyReply {
		call.Daemon, call.Received = conn, replies
		return call
	}
	conn.Close()
	if errors.Is(err, errRefused) {
		return call
	}
	return nil // a daemon that is slow will still read it
}

func isName(harness string) bool {
	return harness != "" && !slices.ContainsFunc([]byte(harness), func(c byte) bool { return c < 'a' || c > 'z' })
}

// request is of HTTP 1.0, so that the response comes in no chunks.
func (c *Call) request(variables []string, getenv func(string) string) []byte {
	var env []byte
	for _, name := range variables {
		if value := getenv(name); value != "" {
			env = append(env, name+"="+value+"\x00"...)
		}
	}
	head := "POST /api/v1/hooks/" + c.Harness + "/input?parent=" + strconv.Itoa(os.Getppid()) + "&time=" + strconv.FormatInt(c.Time.UnixNano(), 10) +
		" HTTP/1.0\r\nContent-Length: " + strconv.Itoa(len(env)+1+len(c.Input)) + "\r\n\r\n"
	return slices.Concat([]byte(head), env, []byte{0}, c.Input)
}

// SplitBody returns the variables and the hook's input that a request's body holds.
func SplitBody(body []byte) (env []string, input []byte) { return cutFields(body) }

// cutFields returns the fields at the start of data, and what follows them. Each ends in a NUL, and another follows the last.
func cutFields(data []byte) (fields []string, rest []byte) {
	for {
		end := slices.Index(data, 0)
		if end <= 0 {
			return fields, data[end+1:]
		}
		fields, data = append(fields, string(data[:end])), data[end+1:]
	}
}

// dial returns a connection that blocks, which spares a short process the threads of Go's poller.
func dial(socket string) (*os.File, error) {
	var stat syscall.Stat_t
	if err := syscall.Stat(socket, &stat); err != nil || int(stat.Uid) != os.Getuid() { // anyone can make a folder in /tmp
		return nil, os.ErrNotExist
	}
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, err
	}
	syscall.CloseOnExec(fd)
	conn := os.NewFile(uintptr(fd), socket)
	// A write that times out halfway is tried once more.
	err = errors.Join(setTimeout(conn, syscall.SO_SNDTIMEO, greetingTimeout/2), syscall.Connect(fd, &syscall.SockaddrUnix{Name: socket}))
	if err != nil {
		conn.Close()
	}
	return conn, err
}

func setTimeout(conn *os.File, option int, timeout time.Duration) error {
	return syscall.SetsockoptTimeval(int(conn.Fd()), syscall.SOL_SOCKET, option, new(syscall.NsecToTimeval(int64(timeout))))
}

// emptyReply lets a hook end. No other reply is shorter.
const emptyReply = "{}"

// errRefused says that the daemon is of a release that takes no input.
var errRefused = errors.New("the daemon refused the input")

// awaitReply returns the start of the response's body. It reads the response by hand, as net/http is what it must not wait for.
func awaitReply(conn *os.File) ([]byte, error) {
	const statusOK, headersEnd = "HTTP/1.0 200", "\r\n\r\n"
	var response []byte
	for timeout := greetingTimeout; ; timeout = replyTimeout {
		_ = setTimeout(conn, syscall.SO_RCVTIMEO, timeout) // macOS refuses once the daemon has hung up, and then no read blocks
		more := make([]byte, 512)
		n, err := conn.Read(more)
		if err != nil {
			return nil, err
		}
		response = append(response, more[:n]...)
		if len(response) >= len(statusOK) && string(response[:len(statusOK)]) != statusOK {
			return nil, errRefused
		}
		for end := len(headersEnd); end <= len(response)-len(emptyReply); end++ {
			if string(response[end-len(headersEnd):end]) == headersEnd {
				return response[end:], nil
			}
		}
	}
}
