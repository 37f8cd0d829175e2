package link

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync"

	"covey/internal/version"
)

// Serve greets on out, and serves one link until the other end leaves or falls silent, or ctx ends.
// Nothing else may write to out. A read of in may still be under way when it returns.
func Serve(ctx context.Context, in io.Reader, out io.Writer, handler http.Handler) error {
	if err := greet(out, version.Version); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	server := &http.Server{
		Handler: handler, Protocols: onlyHTTP2(), HTTP2: http2Config(), ReadHeaderTimeout: GreetingTimeout,
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    slog.NewLogLogger(slog.DiscardHandler, slog.LevelError), // the other end would take it for the reason of a later loss
	}
	context.AfterFunc(ctx, func() { _ = server.Close() }) // its listener cannot fail
	conn := closeNotifier{asConn(in, out), stop}
	_ = server.Serve(&onceListener{conn: conn, done: ctx.Done()}) // it only ever says that it was closed
	return conn.Close()
}

// closeNotifier tells when the server is done with a connection, which http.Server.ConnState does not for HTTP/2.
type closeNotifier struct {
	net.Conn
	closed func()
}

func (c closeNotifier) Close() error {
	c.closed()
	return c.Conn.Close()
}

// onceListener accepts one connection, and then waits for done.
type onceListener struct {
	conn net.Conn
	once sync.Once
	done <-chan struct{}
}

func (l *onceListener) Accept() (conn net.Conn, err error) {
	l.once.Do(func() { conn = l.conn })
	if conn != nil {
		return conn, nil
	}
	<-l.done
	return nil, net.ErrClosed
}

func (l *onceListener) Close() error   { return nil }
func (l *onceListener) Addr() net.Addr { return l.conn.LocalAddr() }
