// Package client is the typed client of the daemon's API, and starts the daemon when asked to.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"covey/internal/model"
	"covey/internal/sys/statedir"
	"covey/internal/sys/wakeup"
	"covey/internal/text"
)

// ErrNoDaemon says that no daemon is listening.
var ErrNoDaemon = errors.New("no daemon is running")

// Client talks to the daemon of one state folder. It is safe for concurrent
// use. An error that the daemon reports is a *model.Error.
type Client struct {
	dir   statedir.Dir
	place model.Env
	http  *http.Client
}

// New returns a client for the daemon of a state folder. It tells the daemon
// place: its working directory and the variables that locate its folders.
func New(dir statedir.Dir, place model.Env) *Client {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		if err := dir.CheckSocket(); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNoDaemon, err)
		}
		conn, err := new(net.Dialer).DialContext(ctx, "unix", dir.Socket())
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNoDaemon, err)
		}
		return conn, nil
	}
	// A connection costs next to nothing, and a kept one may be to a daemon that has gone.
	return &Client{dir: dir, place: place, http: &http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}}
}

// request is one call of the API.
type request struct {
	method string
	path   []string
	query  url.Values
	body   any
}

func get(path ...string) request { return request{method: http.MethodGet, path: path} }

func post(body any, path ...string) request {
	return request{method: http.MethodPost, path: path, body: body}
}

// with adds a query parameter, unless its value is the zero one.
func (r request) with(name string, value any) request {
	if word := fmt.Sprint(value); word != "" && value != any(0) && value != any(false) {
		if r.query == nil {
			r.query = url.Values{}
		}
		r.query.Set(name, word)
	}
	return r
}

func (r request) url() string {
	segments := []string{"http://covey/api/v1"}
	for _, segment := range r.path {
		segments = append(segments, text.PathSegment(segment))
	}
	return strings.Join(segments, "/") + "?" + r.query.Encode()
}

// call makes a request and decodes its response.
func call[T any](ctx context.Context, c *Client, r request) (result T, err error) {
	body, err := c.open(ctx, r)
	if err != nil {
		return result, err
	}
	defer body.Close()
	if err := json.NewDecoder(body).Decode(&result); err != nil {
		return result, fmt.Errorf("read the daemon's answer: %w", err)
	}
	return result, nil
}

// open makes a request and returns the body of its response.
func (c *Client) open(ctx context.Context, r request) (io.ReadCloser, error) {
	var body bytes.Buffer
	if r.body != nil {
		if err := json.NewEncoder(&body).Encode(r.body); err != nil {
			return nil, err
		}
	}
	if body.Len() > model.MaxRequestSize {
		return nil, model.ErrTooLarge()
	}
	ctx, release := c.whileAlive(ctx)
	resp, err := c.send(ctx, r, body.Bytes())
	if err != nil {
		release()
		return nil, err
	}
	resp.Body = watchedBody{resp.Body, release}
	if resp.StatusCode < http.StatusBadRequest {
		return resp.Body, nil
	}
	defer resp.Body.Close()
	var problem model.Error
	if json.NewDecoder(resp.Body).Decode(&problem) != nil || problem.Message == "" {
		return nil, fmt.Errorf("the daemon answered %s", resp.Status)
	}
	return nil, &problem
}

// send waits for a daemon that holds the lock and does not listen: it is starting, stopping or mending its socket.
func (c *Client) send(ctx context.Context, r request, body []byte) (*http.Response, error) {
	for {
		req, err := http.NewRequestWithContext(ctx, r.method, r.url(), bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		req.Header.Set(model.PlaceHeader, c.place.AsPlace())
		req.Header.Set("Content-Type", "application/json")

		resp, err := c.http.Do(req)
		if err == nil {
			return resp, nil
		}
		if cause := context.Cause(ctx); isSilent(cause) {
			return nil, cause
		}
		if _, held := c.dir.Owner(); !held || !errors.Is(err, ErrNoDaemon) {
			return nil, fmt.Errorf("reach the daemon: %w", errors.Unwrap(err))
		}
		if err := wakeup.Sleep(ctx, pollInterval); err != nil {
			return nil, err
		}
	}
}
