package api

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"
	"time"

	"covey/internal/model"
)

const (
	// hostPatience is how long a request waits for hosts that it can do without.
	hostPatience = 2 * time.Second
	// maxHostAnswer bounds an answer that is held in memory.
	maxHostAnswer = 128 << 20
)

// hostRequest is a request to a host's API. Its path is escaped, and goes without the prefix.
type hostRequest struct {
	method, path string
	query        url.Values
	body         any
}

// callHost makes a request of a host, and decodes the answer.
func callHost[T any](ctx context.Context, s *Server, host string, req hostRequest) (answer T, err error) {
	resp, err := s.sendToHost(ctx, host, req)
	if err != nil {
		return answer, err
	}
	defer resp.Body.Close()
	return readAnswer[T](resp.Body, host)
}

func readAnswer[T any](body io.Reader, host string) (answer T, err error) {
	if err := json.NewDecoder(io.LimitReader(body, maxHostAnswer)).Decode(&answer); err != nil {
		return answer, fmt.Errorf("read the answer of %s: %w", host, err)
	}
	return answer, nil
}

// sendToHost is the one way from a caller to a host. Of the caller, the host learns only whether it is an agent.
// A response that it returns is a success.
func (s *Server) sendToHost(ctx context.Context, host string, req hostRequest) (*http.Response, error) {
	if callerOf(ctx).isRemote {
		return nil, model.Refused("that belongs to the host %s, and a request goes no further than one host", host).WithFix("Add that host to your own machine.")
	}
	header, isChange := http.Header{"Content-Type": {"application/json"}}, req.method != http.MethodGet
	if isChange {
		if err := refuseWorker(ctx, "act on "+host); err != nil {
			return nil, err
		}
		if s.isAgent(ctx) {
			header.Set(model.AgentHeader, "true")
		}
	}
	if host == model.FleetHost {
		s.Fleet.AwaitFirstTry(ctx)
	}
	transport, err := s.Hosts.Transport(host)
	if err != nil {
		return nil, err
	}
	var body bytes.Buffer
	if req.body != nil {
		if err := json.NewEncoder(&body).Encode(req.body); err != nil {
			return nil, err
		}
	}
	outgoing, err := http.NewRequestWithContext(ctx, req.method, "http://covey"+prefix+req.path+"?"+req.query.Encode(), &body)
	if err != nil {
		return nil, err
	}
	outgoing.Header = header
	resp, err := transport.RoundTrip(outgoing)
	switch {
	case err != nil && isChange:
		return nil, model.Conflict("the link to %s was lost before it answered", host).WithFix(`It may have done so all the same: see "covey ps" once it is back.`)
	case err != nil:
		return nil, model.Conflict("the link to %s was lost before it answered", host).WithFix(`Try again once "covey hosts" has it connected.`)
	case resp.StatusCode >= http.StatusMultipleChoices:
		defer resp.Body.Close()
		return nil, refusalOf(host, resp)
	}
	return resp, nil
}

// refusalOf returns the error in a host's response, and says whose it is: its paths and its fix are meant for there.
func refusalOf(host string, resp *http.Response) error {
	problem, err := readAnswer[model.Error](io.LimitReader(resp.Body, 4*maxMessageLength), host)
	if err != nil || problem.Message == "" {
		return fmt.Errorf("%s has answered with status %d", host, resp.StatusCode)
	}
	if host != model.FleetHost {
		problem.Message = "on " + host + ": " + problem.Message
	}
	return &problem
}

// hostsFor returns the names of the hosts that pass a filter. Another machine's request reaches none.
func (s *Server) hostsFor(ctx context.Context, filter string) (names []string) {
	for _, host := range s.Hosts.List() {
		if (filter == "" || filter == host.Name) && !callerOf(ctx).isRemote {
			names = append(names, host.Name)
		}
	}
	return names
}

// askHosts calls ask for several hosts at once, with little patience, and waits for all.
func askHosts(ctx context.Context, hosts []string, ask func(ctx context.Context, i int, host string)) {
	ctx, cancel := context.WithTimeout(ctx, hostPatience)
	defer cancel()
	var asking sync.WaitGroup
	for i, host := range hosts {
		asking.Go(func() { ask(ctx, i, host) })
	}
	asking.Wait()
}
