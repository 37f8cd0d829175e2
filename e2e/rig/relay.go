package rig

import (
	"context"
	"net"
	"sync"
)

// Relay is a network path to a server on loopback, which can be cut. The caller must Close it.
type Relay struct {
	// Address is to be dialled in place of the server's.
	Address string

	stop    context.CancelFunc
	running sync.WaitGroup

	mu sync.Mutex
	// mended is closed while the path is whole.
	mended chan struct{}
}

// StartRelay listens on a free port, and passes each connection on to a server.
func StartRelay(server string) (*Relay, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	context.AfterFunc(ctx, func() { listener.Close() })
	r := &Relay{Address: listener.Addr().String(), stop: stop, mended: make(chan struct{})}
	r.Mend()
	r.running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			r.running.Go(func() { r.connect(ctx, client, server) })
		}
	})
	return r, nil
}

func (r *Relay) connect(ctx context.Context, client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()

	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	r.running.Go(func() { r.pass(ctx, server, client); hangUp() })
	r.running.Go(func() { r.pass(ctx, client, server); hangUp() })
	<-ctx.Done()
}

// pass copies one direction of a connection. While the path is cut it holds back all, even the end.
func (r *Relay) pass(ctx context.Context, to, from net.Conn) {
	buffer := make([]byte, 32<<10)
	for {
		n, readErr := from.Read(buffer)
		r.mu.Lock()
		mended := r.mended
		r.mu.Unlock()
		select {
		case <-mended:
		case <-ctx.Done():
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil || readErr != nil {
			return
		}
	}
}

// Cut stops all traffic as a partition does: neither side is told, and both just hear nothing.
func (r *Relay) Cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.isWholeLocked() {
		r.mended = make(chan struct{})
	}
}

// Mend lets traffic flow again, starting with what was held back.
func (r *Relay) Mend() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.isWholeLocked() {
		close(r.mended)
	}
}

func (r *Relay) isWholeLocked() bool {
	select {
	case <-r.mended:
		return true
	default:
		return false
	}
}

// Close ends all connections.
func (r *Relay) Close() {
	r.stop()
	r.running.Wait()
}
