package common

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"covey/internal/harness"
)

const username = "opencode"

// Client calls OpenCode's HTTP API.
type Client struct {
	HTTP *http.Client
	// Origin comes before every path.
	Origin   string
	Password string
	// Directory picks one of the projects that a server hosts.
	Directory string
}

// In returns a client for the project in a directory.
func (c Client) In(directory string) Client {
	c.Directory = directory
	return c
}

// maxErrorBody bounds what is kept of a response that reports a failure.
const maxErrorBody = 1 << 20

// StatusError is a response that reports a failure.
type StatusError struct {
	Status int
	Body   []byte
}

func (e *StatusError) Error() string {
	var said struct {
		Message, Name string
		Data          struct{ Message string }
	}
	_ = json.Unmarshal(e.Body, &said) // some have only a status
	reason := cmp.Or(said.Message, said.Data.Message, said.Name, http.StatusText(e.Status))
	return fmt.Sprintf("OpenCode answered %d: %s", e.Status, harness.QuoteError(reason))
}

// IsNotFound reports whether OpenCode lacks what a request named.
func IsNotFound(err error) bool {
	e, ok := errors.AsType[*StatusError](err)
	return ok && e.Status == http.StatusNotFound
}

// Call sends in and decodes the response into out. Either may be nil.
func (c Client) Call(ctx context.Context, method, path string, in, out any) error {
	body, err := c.Open(ctx, method, path, in)
	if err != nil {
		return err
	}
	defer body.Close()
	if out == nil {
		_, err = io.Copy(io.Discard, body)
	} else {
		err = json.NewDecoder(body).Decode(out)
	}
	if err != nil {
		return fmt.Errorf("read OpenCode's answer to %s %s: %w", method, path, err)
	}
	return nil
}

// Open sends a request and returns the body of a successful response.
func (c Client) Open(ctx context.Context, method, path string, in any) (io.ReadCloser, error) {
	var body bytes.Buffer
	if in != nil {
		if err := json.NewEncoder(&body).Encode(in); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.Origin+path, &body)
	if err != nil {
		return nil, err
	}
	request.SetBasicAuth(username, c.Password)
	request.Header.Set("Content-Type", "application/json")
	if c.Directory != "" {
		request.Header.Set("X-Opencode-Directory", url.PathEscape(c.Directory))
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		return nil, fmt.Errorf("reach OpenCode: %w", err)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		said, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody)) // the status says enough
		return nil, &StatusError{response.StatusCode, said}
	}
	return response.Body, nil
}
