package codex

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/coder/websocket"

	"covey/internal/sys/proc"
)

const (
	controlFolder = "app-server-control"
	// messageLimit leaves room for a turn with long outputs.
	messageLimit = 64 << 20
)

// daemonOptOuts is what the daemon need not send to a client that shows no conversation.
var daemonOptOuts = []string{
	"item/started", "item/completed", "item/agentMessage/delta", "item/plan/delta", "item/commandExecution/outputDelta",
	"item/reasoning/summaryTextDelta", "item/reasoning/textDelta", "turn/diff/updated", "thread/tokenUsage/updated",
}

// socket is the transport to the daemon that Codex's TUIs share: WebSocket frames on a Unix socket.
type socket struct{ conn *websocket.Conn }

func (s socket) read() ([]byte, error) {
	_, data, err := s.conn.Read(context.Background())
	return data, err
}

func (s socket) write(ctx context.Context, message []byte) error {
	return s.conn.Write(ctx, websocket.MessageText, message)
}

// close does not wait for the daemon, which may hang.
func (s socket) close() { _ = s.conn.CloseNow() }

// dialDaemon connects to the daemon of a Codex home if it runs, and never starts it.
func dialDaemon(ctx context.Context, home string, handle func(rpcMessage)) (_ *rpcClient, pid int, _ error) {
	// The link's own path may be too long for a socket address.
	path, err := filepath.EvalSymlinks(filepath.Join(home, controlFolder, "app-server-control.sock"))
	if err != nil {
		return nil, 0, err
	}
	raw, err := new(net.Dialer).DialContext(ctx, "unix", path)
	if err != nil {
		return nil, 0, err
	}
	if unix, ok := raw.(*net.UnixConn); ok {
		pid, _ = proc.PeerPID(unix) // the threads' statuses are of use without it
	}
	web := &http.Client{Transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return raw, nil }}}
	conn, _, err := websocket.Dial(ctx, "ws://localhost/", &websocket.DialOptions{HTTPClient: web}) //nolint:bodyclose // Dial owns the body
	if err != nil {
		_ = raw.Close()
		return nil, 0, fmt.Errorf("connect to Codex's daemon: %w", err)
	}
	conn.SetReadLimit(messageLimit)
	client := newRPCClient(socket{conn}, handle)
	// Without the experimental API, a thread's last turn comes only with all the others.
	if err := client.initialize(ctx, fields{"experimentalApi": true, "optOutNotificationMethods": daemonOptOuts}); err != nil {
		client.close()
		return nil, 0, err
	}
	return client, pid, nil
}

// dialHolder connects to the daemon if it runs and holds a thread. Otherwise the client is nil.
func dialHolder(ctx context.Context, home, thread string, handle func(rpcMessage)) (*rpcClient, error) {
	client, _, err := dialDaemon(ctx, home, handle)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if loaded, err := loadedThreads(ctx, client); err != nil || !slices.Contains(loaded, thread) {
		client.close()
		return nil, err
	}
	return client, nil
}
