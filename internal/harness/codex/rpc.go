package codex

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"covey/internal/harness"
	"covey/internal/version"
)

// transport carries whole messages to and from an app server. Close ends a read that waits.
type transport interface {
	read() ([]byte, error)
	write(ctx context.Context, message []byte) error
	close()
}

type fields = map[string]any

// rpcMessage is a request if it has a method and an id, a notification with only a method, and else a reply.
type rpcMessage struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  *rpcError       `json:"error"`
}

// rpcError is the server's refusal of a call.
type rpcError struct {
	Message string `json:"message"`
}

func (e *rpcError) Error() string { return e.Message }

// rpcClient speaks the app server's JSON-RPC. It is safe for concurrent use.
type rpcClient struct {
	wire transport
	done chan struct{} // closed when reading has ended, for the reason in err
	err  error

	mu      sync.Mutex
	lastID  int
	waiting map[int]chan rpcMessage
}

// newRPCClient reads a transport until it is closed. The server's requests and notifications
// go to handle, in order and before any later reply, so handle must not wait for a call.
func newRPCClient(wire transport, handle func(rpcMessage)) *rpcClient {
	c := &rpcClient{wire: wire, done: make(chan struct{}), waiting: map[int]chan rpcMessage{}}
	go func() {
		defer close(c.done)
		c.err = harness.Contain(func() error { return c.receive(handle) })
	}()
	return c
}

func (c *rpcClient) receive(handle func(rpcMessage)) error {
	for {
		data, err := c.wire.read()
		if err != nil {
			return err
		}
		var message rpcMessage
		var id int
		switch {
		case json.Unmarshal(data, &message) != nil:
		case message.Method != "":
			handle(message)
		case json.Unmarshal(message.ID, &id) == nil:
			if reply := c.unregister(id); reply != nil {
				reply <- message
			}
		}
	}
}

func (c *rpcClient) register() (id int, reply chan rpcMessage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	c.waiting[c.lastID] = make(chan rpcMessage, 1)
	return c.lastID, c.waiting[c.lastID]
}

func (c *rpcClient) unregister(id int) chan rpcMessage {
	c.mu.Lock()
	defer c.mu.Unlock()
	reply := c.waiting[id]
	delete(c.waiting, id)
	return reply
}

// initialize must come before any other call.
func (c *rpcClient) initialize(ctx context.Context, capabilities fields) error {
	hello := fields{"clientInfo": fields{"name": "covey", "version": version.Version}, "capabilities": capabilities}
	if err := c.call(ctx, "initialize", hello, nil); err != nil {
		return err
	}
	return c.send(ctx, fields{"method": "initialized"})
}

// call calls a method, and decodes its result unless that is nil.
func (c *rpcClient) call(ctx context.Context, method string, params fields, result any) error {
	message, err := c.exchange(ctx, method, params)
	switch {
	case err != nil:
	case message.Error != nil:
		err = message.Error
	case result != nil:
		err = json.Unmarshal(message.Result, result)
	}
	if err != nil {
		return fmt.Errorf("call Codex's %s: %w", method, err)
	}
	return nil
}

func (c *rpcClient) exchange(ctx context.Context, method string, params fields) (rpcMessage, error) {
	id, reply := c.register()
	defer c.unregister(id)
	if err := c.send(ctx, fields{"id": id, "method": method, "params": params}); err != nil {
		return rpcMessage{}, err
	}
	return await(ctx, c, reply)
}

// await waits for a value that the client's reader sends on a buffered channel.
func await[T any](ctx context.Context, c *rpcClient, values <-chan T) (none T, _ error) {
	select {
	case v := <-values:
		return v, nil
	case <-ctx.Done():
		return none, ctx.Err()
	case <-c.done:
		if len(values) > 0 {
			return <-values, nil
		}
		return none, c.err
	}
}

// reply answers one of the server's requests.
func (c *rpcClient) reply(ctx context.Context, id json.RawMessage, result fields) error {
	return c.send(ctx, fields{"id": id, "result": result})
}

// refuse answers one of the server's requests with an error.
func (c *rpcClient) refuse(ctx context.Context, id json.RawMessage, reason string) error {
	const methodNotFound = -32601
	return c.send(ctx, fields{"id": id, "error": fields{"code": methodNotFound, "message": reason}})
}

func (c *rpcClient) send(ctx context.Context, message fields) error {
	data, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return c.wire.write(ctx, data)
}

func (c *rpcClient) isClosed() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

// close closes the transport, and returns when handle will not be called again.
func (c *rpcClient) close() {
	c.wire.close()
	<-c.done
}
