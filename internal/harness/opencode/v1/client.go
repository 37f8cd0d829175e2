package v1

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
)

// client calls OpenCode's HTTP API.
type client struct {
	http     *http.Client
	origin   string
	password string
	// directory picks one of the projects that a server hosts.
	directory string
}

// in returns a client for the project in a directory.
func (c client) in(directory string) client {
	c.directory = directory
	return c
}

// statusError is a response that reports a failure.
type statusError struct {
	status int
	failure
}

func (e *statusError) Error() string {
	return fmt.Sprintf("OpenCode answered %d: %s", e.status, cmp.Or(e.summary(), http.StatusText(e.status)))
}

func isNotFound(err error) bool {
	e, ok := errors.AsType[*statusError](err)
	return ok && e.status == http.StatusNotFound
}

// call sends in and decodes the response into out. Either may be nil.
func (c client) call(ctx context.Context, method, path string, in, out any) error {
	body, err := c.open(ctx, method, path, in)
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

// open sends a request and returns the body of a successful response.
func (c client) open(ctx context.Context, method, path string, in any) (io.ReadCloser, error) {
	var body bytes.Buffer
	if in != nil {
		if err := json.NewEncoder(&body).Encode(in); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.origin+path, &body)
	if err != nil {
		return nil, err
	}
	request.SetBasicAuth(username, c.password)
	request.Header.Set("Content-Type", "application/json")
	if c.directory != "" {
		request.Header.Set("X-Opencode-Directory", url.PathEscape(c.directory))
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, fmt.Errorf("reach OpenCode: %w", err)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		refusal := &statusError{status: response.StatusCode}
		_ = json.NewDecoder(response.Body).Decode(&refusal.failure) // some have only a status
		return nil, refusal
	}
	return response.Body, nil
}
