// Package fleet connects to a fleet's Temporal namespace, and knows which machines have joined it.
package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"
	"google.golang.org/grpc/codes"

	"covey/internal/model"
)

const connectTimeout = 10 * time.Second

// Target says where a fleet is. What it leaves out comes from the TEMPORAL_* variables, and then from Temporal's profile.
type Target struct{ Address, Namespace string }

// Conn is a connection to a namespace. It mends itself when it breaks.
type Conn struct {
	client.Client
	Target
}

// Connect reaches a namespace, and checks that it exists. Histories record identity with each request. The SDK logs to logger.
func Connect(ctx context.Context, target Target, identity string, logger *slog.Logger) (*Conn, error) {
	options, err := target.options()
	if err != nil {
		return nil, err
	}
	options.Identity, options.Logger = identity, log.NewStructuredLogger(logger)
	target = Target{Address: options.HostPort, Namespace: options.Namespace}

	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	temporal, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, target.explain(err)
	}
	// Any member may ask this, unlike DescribeNamespace.
	if _, err := temporal.DescribeTaskQueue(ctx, rosterQueue, enums.TASK_QUEUE_TYPE_ACTIVITY); err != nil {
		temporal.Close()
		return nil, target.explain(err)
	}
	return &Conn{Client: temporal, Target: target}, nil
}

func (t Target) options() (client.Options, error) {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return options, model.Invalid("cannot read Temporal's settings: %v", err).
			WithFix("Check the TEMPORAL_* variables and %s.", envconfig.DefaultConfigFilePath())
	}
	options.HostPort = cmp.Or(t.Address, options.HostPort)
	options.Namespace = cmp.Or(t.Namespace, options.Namespace, client.DefaultNamespace)
	if options.HostPort == "" { // the SDK would try localhost
		return options, model.Invalid("no Temporal server is named").
			WithFix("Give its address, or set TEMPORAL_ADDRESS, or put one in Temporal's profile.").WithFlag("--temporal HOST:PORT")
	}
	if host, port, err := net.SplitHostPort(options.HostPort); err != nil || host == "" || !isPort(port) {
		return options, model.Invalid("Temporal's address is not a host and a port").
			WithFix("Write it like temporal.example.com:7233. TEMPORAL_TLS=true turns on TLS.")
	}
	return options, nil
}

func isPort(text string) bool {
	_, err := strconv.ParseUint(text, 10, 16)
	return err == nil
}

func (t Target) explain(err error) error {
	if _, ok := errors.AsType[*serviceerror.NamespaceNotFound](err); ok {
		return model.Invalid("Temporal at %s has no namespace %q", t.Address, t.Namespace).
			WithFix(`Name another, or make it with "temporal operator namespace create".`).WithFlag("--namespace")
	}
	said := strings.Trim(grpcWrapping.ReplaceAllString(err.Error(), ""), `"`)
	if code := serviceerror.ToStatus(err).Code(); code == codes.PermissionDenied || code == codes.Unauthenticated {
		return model.Refused("Temporal at %s refuses access to the namespace %q: %s", t.Address, t.Namespace, said).
			WithFix("Check the namespace's name, and give a key or a certificate that is valid for it: TEMPORAL_API_KEY, or %s.", clientCertificate)
	}
	return model.AsError(fmt.Errorf("cannot reach Temporal at %s: %s", t.Address, said)).WithFix("%s", connectionFix(said))
}

const clientCertificate = "TEMPORAL_TLS_CLIENT_CERT_PATH and TEMPORAL_TLS_CLIENT_KEY_PATH"

// grpcWrapping is what the SDK and gRPC put before a cause.
var grpcWrapping = regexp.MustCompile(`^.* desc = ("transport: (authentication handshake failed|Error while dialing): )?`)

// connectionFix goes by a fault's text, since gRPC keeps no more of it.
func connectionFix(fault string) string {
	says := func(words string) bool { return strings.Contains(fault, words) }
	switch {
	case says("x509: certificate is valid for"), says("x509: cannot validate certificate for"):
		return "Use a host name that its certificate has, or put that name in TEMPORAL_TLS_SERVER_NAME."
	case says("x509: certificate has expired"):
		return "Check this machine's clock, or have the server's certificate renewed."
	case says("failed to verify certificate"):
		return "If a private authority has signed its certificate, set TEMPORAL_TLS_SERVER_CA_CERT_PATH to that authority's."
	case says("remote error: tls:"):
		return "Give a client certificate that the server accepts, in " + clientCertificate + "."
	case says("does not look like a TLS handshake"):
		return "The server has no TLS, which an API key or a certificate turns on. Unset those, or set TEMPORAL_TLS=false."
	case says("server preface"), says("broken pipe"), says("connection reset"): // a server's hang-up may overtake its reason
		return "If the server uses TLS, set TEMPORAL_TLS=true. If it asks for a client certificate, set " + clientCertificate + "."
	}
	return "Check the address, that the server runs, and the TEMPORAL_TLS* variables if it uses TLS."
}
