// Package link carries HTTP/2 over the standard input and output of a child process, such as ssh.
//
// The child greets first, with its protocol and version. Both ends then ping, so each notices within
// about 15 seconds that the other has gone. A link is not mended: open another.
package link

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"sync"
	"time"

	"covey/internal/run/keeper"
)

const (
	// GreetingTimeout is how long the child may take to greet. It may have a daemon to start.
	GreetingTimeout = 45 * time.Second
	pingAfter       = 5 * time.Second
	pingTimeout     = 10 * time.Second
	// exitGrace is how long a child that has closed its output has to exit, and so to give its reason.
	exitGrace = time.Second
)

// ErrSilent says that the child is there, and does not answer.
var ErrSilent = errors.New("it does not answer")

// Command is the child to start. Its Path is absolute, and its Env the child's whole environment.
type Command = keeper.Command

// ExitError says that the child has exited.
type ExitError struct {
	Code int
	// Stderr is the end of its standard error.
	Stderr string
	// Chatter is the last line that it has printed in place of a greeting, as a login that is barred does.
	Chatter string
}

func (e *ExitError) Error() string { return fmt.Sprintf("it exited with status %d", e.Code) }

// Link is an http.RoundTripper to the handler that a child serves. A request's URL may have any host.
type Link struct {
	// Version is that of the child's covey.
	Version string

	child *keeper.Process
	conn  *http.ClientConn
	close func() error
}

// Open starts a child, and waits for its greeting. ctx bounds only that. The child never outlives this process.
// An error may be ErrSilent, an *ExitError or a *ProtocolError. The caller must Close the link.
func Open(ctx context.Context, cmd Command) (*Link, error) {
	child, err := keeper.Start(cmd)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, GreetingTimeout, ErrSilent)
	defer cancel()
	keep := context.AfterFunc(ctx, child.Close)

	l := &Link{child: child}
	err = l.connect(ctx)
	if !keep() {
		err = context.Cause(ctx)
	} else if ended, ok := errors.AsType[*noGreetingError](err); ok {
		err = l.awaitExit(ended.lastLine)
	}
	l.close = sync.OnceValue(l.shutDown)
	if err != nil {
		_ = l.Close() // err says more
		return nil, err
	}
	return l, nil
}

func (l *Link) connect(ctx context.Context) (err error) {
	output := bufio.NewReader(l.child.Stdout)
	if l.Version, err = awaitGreeting(output); err != nil {
		return err
	}
	transport := &http.Transport{
		Protocols: onlyHTTP2(), HTTP2: http2Config(), DisableCompression: true,
		DialContext: func(context.Context, string, string) (net.Conn, error) { return asConn(output, l.child.Stdin), nil },
	}
	l.conn, err = transport.NewClientConn(ctx, "http", "covey:80")
	return err
}

// RoundTrip implements http.RoundTripper. It sends no request twice.
func (l *Link) RoundTrip(req *http.Request) (*http.Response, error) { return l.conn.RoundTrip(req) }

// Explain returns why a request has failed with err: an *ExitError if the child has gone, or else err.
func (l *Link) Explain(err error) error {
	if l.conn.Err() == nil {
		return err
	}
	return l.awaitExit("")
}

func (l *Link) awaitExit(chatter string) error {
	select {
	case <-l.child.Done():
	case <-time.After(exitGrace):
		return ErrSilent
	}
	exit := &ExitError{Stderr: l.child.Stderr(), Chatter: chatter}
	if status, ok := errors.AsType[*exec.ExitError](l.child.Wait()); ok {
		exit.Code = status.ExitCode()
	}
	return exit
}

// Close fails the requests that are under way, and ends the child. It may be called often.
func (l *Link) Close() error { return l.close() }

func (l *Link) shutDown() error {
	defer l.child.Close()
	if l.conn == nil {
		return nil
	}
	return l.conn.Close()
}

func onlyHTTP2() *http.Protocols {
	var protocols http.Protocols
	protocols.SetUnencryptedHTTP2(true)
	return &protocols
}

func http2Config() *http.HTTP2Config {
	return &http.HTTP2Config{SendPingTimeout: pingAfter, PingTimeout: pingTimeout, WriteByteTimeout: pingAfter + pingTimeout}
}

// asConn joins two streams into a connection, which has the deadlines that they may lack.
func asConn(in io.Reader, out io.Writer) net.Conn {
	conn, streams := net.Pipe()
	pump := func(to io.Writer, from io.Reader) {
		defer streams.Close()
		_, _ = io.Copy(to, from) // however it ends, the connection has
	}
	go pump(streams, in)
	go pump(out, streams)
	return conn
}
