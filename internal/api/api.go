// Package api serves covey's HTTP API under /api/v1. Every front end goes
// through it. Routes and fields are only ever added to.
package api

import (
	"context"
	"net/http"
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"covey/internal/config"
	"covey/internal/export/notify"
	"covey/internal/export/telemetry"
	"covey/internal/harness"
	"covey/internal/model"
	"covey/internal/price"
	"covey/internal/remote/dispatch"
	"covey/internal/remote/hosts"
	"covey/internal/run/delegate"
	"covey/internal/run/land"
	"covey/internal/run/pool"
	"covey/internal/run/team"
	"covey/internal/run/workflow"
	"covey/internal/store"
	"covey/internal/watch/gate"
	"covey/internal/watch/gauge"
	"covey/internal/watch/ingest"
	"covey/internal/watch/monitor"
	"covey/internal/watch/search"
)

const prefix = "/api/v1"

// Server holds what the routes work on.
type Server struct {
	Store     *store.Store
	Pool      *pool.Pool
	Index     *ingest.Index
	Search    *search.Index
	Monitor   *monitor.Monitor
	Gate      *gate.Gate
	Delegate  *delegate.Service
	Teams     *team.Service
	Workflows *workflow.Service
	Landings  *land.Service
	Hosts     *hosts.Set
	Fleet     *dispatch.Service
	Telemetry *telemetry.Exporter
	Notifier  *notify.Notifier
	Catalogs  *price.CatalogFiles
	Rules     *config.Rulebook
	Harnesses []harness.Harness
	// NewHarness makes those that a caller's settings add.
	NewHarness harness.Constructor
	// Settings reads those that apply in a directory, and brings the machine's own up to date.
	Settings delegate.SettingsFunc
	// Env is the daemon's environment, and the default for a client that sends no model.PlaceHeader.
	Env  model.Env
	Info model.DaemonInfo
	// Learn takes note of where a client has its folders and its tmux server.
	Learn func(context.Context, model.Env)
	// Stop makes the daemon stop. It does not wait.
	Stop func()
	// Restart brings the work to rest, and then has the daemon hand it over. It does not wait for that.
	Restart func(context.Context, model.RestartRequest) error
	// Shutdown ends once the daemon has stopped or suspended its workers. Event streams and other long requests end with it.
	Shutdown context.Context
	// Listen serves a handler of the API to browsers, and returns the addresses that sign one in.
	Listen func(req model.WebRequest, api http.Handler) (model.Web, error)

	gauges   gauge.Recorder
	round    round
	lastFind findCache
	// reopenMu keeps two requests from resuming one session.
	reopenMu sync.Mutex
	// editMu serializes the edits of settings files.
	editMu sync.Mutex
	// settingsChanges counts the changes of trust and of a tree's rules, which alter the settings without touching a file.
	settingsChanges atomic.Int64
	// webMu guards web, which is nil until it is asked for.
	webMu sync.Mutex
	web   *webAPI
}

// Handler returns the routes, and their OpenAPI document at /api/v1/openapi.json.
func (s *Server) Handler() http.Handler {
	mux, api := s.sharedRoutes()
	s.socketRoutes(api)
	return s.withCaller(mux)
}

// Document returns the OpenAPI document.
func Document() *huma.OpenAPI {
	var s Server
	_, api := s.sharedRoutes()
	s.socketRoutes(api)
	return api.OpenAPI()
}

// sharedRoutes returns the routes that both the socket and the web UI serve.
func (s *Server) sharedRoutes() (*http.ServeMux, huma.API) {
	options := huma.DefaultConfig("covey", "1")
	options.Formats = map[string]huma.Format{"application/json": boundedJSON, "json": boundedJSON}
	options.OpenAPIPath = prefix + "/openapi"
	options.DocsPath, options.SchemasPath, options.CreateHooks = "", "", nil // the docs page loads from another host
	options.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[model.USD](), reflect.TypeFor[float64]())
	options.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[model.Duration](), reflect.TypeFor[string]())

	mux := http.NewServeMux()
	api := humago.New(mux, options)
	api.UseMiddleware(s.checkHostFilter, s.forwardToOwner)
	s.daemonRoutes(api)
	s.runRoutes(api)
	s.askRoutes(api)
	s.ruleRoutes(api)
	s.guardRoutes(api)
	s.reportRoutes(api)
	s.priceRoutes(api)
	s.settingsRoutes(api)
	s.agentRoutes(api)
	s.historyRoutes(api)
	s.searchRoutes(api)
	s.quotaRoutes(api)
	s.unreadRoutes(api)
	s.teamRoutes(api)
	s.workflowRoutes(api)
	s.worktreeRoutes(api)
	s.landRoutes(api)
	s.fleetRoutes(api)
	s.telemetryRoutes(api)
	s.webhookRoutes(api)
	s.hostRoutes(api)
	s.eventRoutes(api)
	mux.HandleFunc("/", noSuchRoute)
	return mux, api
}

// socketRoutes adds the routes that no browser may reach.
func (s *Server) socketRoutes(api huma.API) {
	route(api, http.MethodPost, "/daemon/stop", "stopDaemon", "Stop the daemon", refuseWorkers("stop the daemon", s.stopDaemon))
	route(api, http.MethodPost, "/daemon/restart", "restartDaemon", "Hand the work over to a new daemon", refuseWorkers("restart the daemon", s.restartDaemon))
	route(api, http.MethodPost, "/web", "serveWeb", "Serve the web UI", refuseWorkers("open the web UI", s.serveWeb))
	s.fleetLinkRoutes(api)
	s.liveRoutes(api)
	s.changeRoutes(api)
	s.hookRoutes(api)
	s.toolRoutes(api)
}
