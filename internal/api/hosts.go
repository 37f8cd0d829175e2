package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"covey/internal/model"
)

// maxCatchUps bounds the pages that are awaited for a new run of a host that is behind with its news.
const maxCatchUps = 100

func (s *Server) hostRoutes(api huma.API) {
	route(api, http.MethodGet, "/hosts", "listHosts", "List the hosts", s.listHosts)
	route(api, http.MethodPost, "/hosts", "addHost", "Connect to a machine over SSH, and keep it as a host", refuseWorkers("add hosts", s.addHost))
	route(api, http.MethodDelete, "/hosts/{name}", "removeHost", "Forget a host, and the copy of its runs", refuseWorkers("remove hosts", s.removeHost))
}

type hostsInput struct {
	Fleet bool `query:"fleet" doc:"Include the link to the fleet, once one has been used."`
}

func (s *Server) listHosts(_ context.Context, in *hostsInput) ([]model.Host, error) {
	if in.Fleet {
		return s.Hosts.ListWithFleet(), nil
	}
	return s.Hosts.List(), nil
}

func (s *Server) addHost(ctx context.Context, in *struct{ Body model.AddHostRequest }) (model.Host, error) {
	if err := s.refuseAgents(ctx, "add hosts"); err != nil {
		return model.Host{}, err
	}
	ctx, cancel := s.untilShutdown(ctx)
	defer cancel()
	return s.Hosts.Add(ctx, in.Body)
}

type hostInput struct {
	Name string `path:"name"`
}

func (s *Server) removeHost(ctx context.Context, in *hostInput) (model.Host, error) {
	if err := s.refuseAgents(ctx, "remove hosts"); err != nil {
		return model.Host{}, err
	}
	return s.Hosts.Remove(ctx, in.Name)
}

// learnAgent passes a caller's SSH agent on to the hosts.
func (s *Server) learnAgent(c caller) {
	if socket := c.env.Get(model.SSHAgentVariable); s.Hosts.IsNewAgent(socket) && !c.isWorker() {
		s.Hosts.UseAgent(socket)
	}
}

// streamHosts writes the hosts, and again after each change, until ctx ends or the reader has left.
func (s *Server) streamHosts(ctx context.Context, out *streamWriter) {
	for {
		changed := s.Hosts.Changed()
		data, _ := json.Marshal(s.Hosts.ListWithFleet()) // the model's types always encode
		if out.write(fmt.Appendf(nil, "event: hosts\ndata: %s\n\n", data)) != nil {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

// startOnHost starts a batch on a host, and returns when the copy has it, so that the caller can follow it.
func (s *Server) startOnHost(ctx context.Context, req model.StartRequest) (model.Batch, error) {
	ctx, cancel := s.untilShutdown(ctx)
	defer cancel()
	host, c := req.Host, callerOf(ctx)
	req.Host, req.Env, req.Dir = "", nil, dirOnHost(cmp.Or(req.Dir, c.dir()), c.env.Get("HOME"))
	batch, err := callHost[model.Batch](ctx, s, host, hostRequest{method: http.MethodPost, path: "/runs", body: req})
	if err != nil {
		return batch, err
	}
	batch.Host = host
	each(setHostOfRun)(&batch.Workers, host)
	for range maxCatchUps {
		if s.Hosts.CatchUp(ctx, host) != nil {
			break
		}
		if _, err := s.Store.RunWithoutChildren(ctx, batch.ID); err == nil {
			return batch, nil
		}
	}
	id := model.ShortID(batch.ID)
	return batch, model.Conflict("batch %s has started on %s, but no news of it has come since", id, host).
		WithFix(`It goes on there. "covey wait %s" follows it once "covey ps" lists it.`, id)
}

func (s *Server) removeWorktreeOnHost(ctx context.Context, subject owned, req model.RemoveWorktreeRequest) (model.RemovedWorktree, error) {
	req.Ref = subject.id
	removed, err := callHost[model.RemovedWorktree](ctx, s, subject.host, hostRequest{method: http.MethodPost, path: "/worktrees/remove", body: req})
	if err == nil {
		removed.Host = subject.host
		_ = s.Hosts.CatchUp(ctx, subject.host) // it is removed either way
	}
	return removed, err
}

// dirOnHost makes a directory in this machine's home a relative one, which a host takes from its own home.
func dirOnHost(dir, home string) string {
	if dir == "~" || strings.HasPrefix(dir, "~/") {
		return filepath.Clean("." + dir[1:])
	}
	if inHome, err := filepath.Rel(home, dir); err == nil && filepath.IsAbs(dir) && filepath.IsLocal(inHome) && home != "/" {
		return inHome
	}
	return dir
}
