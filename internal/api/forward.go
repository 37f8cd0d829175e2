package api

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"covey/internal/model"
	"covey/internal/text"
)

// A request about a run, an ask or a team that a host owns goes to that host, unless its operation is among these.
var (
	// servedFromCopy holds the operations that need only the copy, and so work while a host is lost.
	servedFromCopy = map[string]bool{"getRun": true, "getTree": true, "getAsk": true, "getTeam": true, "markRead": true}
	// servedForFleet holds those that the fleet leaves to this machine.
	servedForFleet = map[string]bool{
		"landRun": true, "listTurns": true, "listAudit": true, "cancelRun": true, "listDiffs": true, "getPatch": true, "listWorktrees": true,
		"resumeWorkflow": true,
	}
)

// queryRefs names the query parameter in which an operation has its run, if that is not in its path.
var queryRefs = map[string]string{"listAudit": "run", "listWorktrees": "under"}

// owned is something of a host's. Its zero value stands for what is this machine's, or unknown.
type owned struct{ host, id string }

// forwardToOwner is the middleware that does so.
func (s *Server) forwardToOwner(request huma.Context, next func(huma.Context)) {
	operation := request.Operation()
	subject := s.subjectOf(request)
	if subject.host == "" || subject.host == model.FleetHost && servedForFleet[operation.OperationID] {
		next(request)
		return
	}
	r, w := humago.Unwrap(request)
	if err := s.forward(w, r, operation, subject); err != nil {
		writeError(w, err)
	}
}

// subjectOf returns what a request is about. It leaves a name that it cannot resolve for the route to complain of.
func (s *Server) subjectOf(request huma.Context) owned {
	ctx, operation := request.Context(), request.Operation()
	path, ref := strings.TrimPrefix(operation.Path, prefix), request.Param("ref")
	if name, ok := queryRefs[operation.OperationID]; ok {
		ref = request.Query(name)
	}
	switch {
	case ref == "" || servedFromCopy[operation.OperationID]:
		return owned{}
	case strings.HasPrefix(path, "/asks/"):
		ask, _ := s.Store.FindAsk(ctx, ref)
		return owned{ask.Host, ask.ID}
	case strings.HasPrefix(path, "/teams/"):
		return s.ownerOfTeam(ctx, ref)
	}
	return s.ownerOfRun(ctx, ref)
}

// ownerOfRun also takes a team or a worktree's branch, as some routes do.
func (s *Server) ownerOfRun(ctx context.Context, ref string) owned {
	id, err := s.Store.FindRun(ctx, ref)
	if !model.IsNotFound(err) {
		run, _ := s.Store.RunWithoutChildren(ctx, id)
		return owned{run.Host, run.ID}
	}
	if host, _ := s.Store.HostOfBranch(ctx, ref); host != "" {
		return owned{host, ref}
	}
	return s.ownerOfTeam(ctx, ref)
}

func (s *Server) ownerOfTeam(ctx context.Context, ref string) owned {
	team, _ := s.Store.Team(ctx, ref)
	return owned{team.Host, team.ID}
}

// forward passes a request on, and the answer back. With an error, it has written nothing.
func (s *Server) forward(w http.ResponseWriter, r *http.Request, operation *huma.Operation, subject owned) error {
	ctx, cancel := s.untilShutdown(r.Context())
	defer cancel()
	if operation.OperationID == "answerAsk" { // a host would refuse it too, but not the fleet
		if err := s.refuseAgents(ctx, "answer asks"); err != nil {
			return err
		}
	}
	req, err := readdress(w, r, operation, subject.id)
	if err != nil {
		return err
	}
	resp, err := s.sendToHost(ctx, subject.host, req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()

	var answer any
	if read, ok := hostAnswers[operation.OperationID]; ok {
		if answer, err = read(resp.Body, subject.host); err != nil {
			return err
		}
	}
	if req.method != http.MethodGet && subject.host != model.FleetHost {
		_ = s.Hosts.CatchUp(ctx, subject.host) // for a caller that goes on to follow the run; the deed is done either way
	}
	// A host has no say in how a browser takes its answer.
	w.Header().Set("Content-Type", "application/json")
	if operation.OperationID == "getPatch" {
		w.Header().Set("Content-Type", patchType)
		w.Header().Set("Content-Disposition", `attachment; filename="work.patch"`)
	}
	if resp.Header.Get("Covey-More") == "true" {
		w.Header().Set("Covey-More", "true")
	}
	if answer != nil {
		_ = json.NewEncoder(w).Encode(answer) // fails only if the client has left
	} else if _, err := io.Copy(w, resp.Body); err != nil {
		panic(http.ErrAbortHandler) // or a part of a patch would pass for the whole
	}
	return nil
}

// readdress returns a request for a host. It has the subject's whole id, and none of the caller's headers or environment.
func readdress(w http.ResponseWriter, r *http.Request, operation *huma.Operation, id string) (hostRequest, error) {
	path := strings.Replace(strings.TrimPrefix(operation.Path, prefix), "{ref}", text.PathSegment(id), 1)
	req := hostRequest{method: r.Method, path: path, query: r.URL.Query()}
	if name, ok := queryRefs[operation.OperationID]; ok {
		req.query.Set(name, id)
	}
	if operation.OperationID == "answerAsk" && callerOf(r.Context()).web != nil {
		req.query.Set("from", string(model.FromWeb))
	}
	if operation.RequestBody == nil {
		return req, nil
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, model.MaxRequestSize))
	if err != nil {
		return req, cmp.Or[error](r.Context().Err(), model.ErrTooLarge())
	}
	var fields map[string]json.RawMessage
	if err := unmarshalBounded(body, &fields); err != nil {
		return req, model.Invalid("the request's body is not a JSON object: %v", err).WithFix("%s/openapi.json describes the API.", prefix)
	}
	maps.DeleteFunc(fields, func(name string, _ json.RawMessage) bool { return strings.EqualFold(name, "env") })
	req.body = fields
	return req, nil
}

// hostAnswers reads the answers that need more than passing on: most are to say whose they are.
var hostAnswers = map[string]func(body io.Reader, host string) (any, error){
	"sendMessage":    amended(setHostOfDetail),
	"resumeWorkflow": amended(setHostOfDetail),
	"cancelRun":      amended(func(c *model.Cancelled, host string) { setHostOfDetail(&c.RunDetail, host) }),
	"answerAsk":      amended(func(ask *model.Ask, host string) { ask.Host = host }),
	"cancelTeam":     amended(func(team *model.Team, host string) { team.Host = host }),
	"listDiffs":      amended(each(func(diff *model.Diff, host string) { diff.Host = host })),
	"listWorktrees":  amended(each(func(w *model.RunWorktree, host string) { w.Host = host })),
	// A client would run the host's command line here.
	"reopenSession": amended(func(r *model.Reopening, _ string) {
		*r = model.Reopening{RunID: r.RunID, Live: r.Live, Pane: r.Pane, Command: text.ShellLine("covey", "open", "--resume", "--", r.RunID)}
	}),
}

func amended[T any](amend func(answer *T, host string)) func(io.Reader, string) (any, error) {
	return func(body io.Reader, host string) (any, error) {
		answer, err := readAnswer[T](body, host)
		amend(&answer, host)
		return answer, err
	}
}

func each[T any](amend func(*T, string)) func(*[]T, string) {
	return func(all *[]T, host string) {
		for i := range *all {
			amend(&(*all)[i], host)
		}
	}
}

func setHostOfRun(run *model.Run, host string) { run.Host = host }

func setHostOfDetail(detail *model.RunDetail, host string) {
	detail.Host = host
	each(setHostOfRun)(&detail.Ancestors, host)
	each(setHostOfRun)(&detail.Children, host)
}
