package fleet

import (
	"context"
	"encoding/pem"
	"log"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"covey/internal/model"
)

// guardedService is as much of Temporal as Connect needs. It has one key and one namespace.
type guardedService struct {
	workflowservice.UnimplementedWorkflowServiceServer
}

func (guardedService) DescribeTaskQueue(ctx context.Context, req *workflowservice.DescribeTaskQueueRequest) (*workflowservice.DescribeTaskQueueResponse, error) {
	switch {
	case !slices.Contains(metadata.ValueFromIncomingContext(ctx, "authorization"), "Bearer made-up-key"):
		return nil, status.Error(codes.Unauthenticated, "unknown key")
	case req.GetNamespace() != "default":
		return nil, serviceerror.ToStatus(serviceerror.NewNamespaceNotFound(req.GetNamespace())).Err()
	}
	return &workflowservice.DescribeTaskQueueResponse{}, nil
}

func TestAWrongCertificateKeyOrNamespaceIsExplained(t *testing.T) {
	service := grpc.NewServer()
	workflowservice.RegisterWorkflowServiceServer(service, guardedService{})
	server := httptest.NewUnstartedServer(service)
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(t.Output(), "", 0)
	server.StartTLS()
	defer server.Close()
	authority := filepath.Join(t.TempDir(), "authority.pem")
	if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}

	trust, key := "TEMPORAL_TLS_SERVER_CA_CERT_PATH="+authority, "TEMPORAL_API_KEY=made-up-key"
	for name, c := range map[string]struct {
		env        []string
		cause, fix string
	}{
		"all is right":      {env: []string{trust, key}},
		"unknown authority": {[]string{key}, ": tls: failed to verify certificate", "TEMPORAL_TLS_SERVER_CA_CERT_PATH"},
		"another name":      {[]string{trust, key, "TEMPORAL_TLS_SERVER_NAME=other.test"}, "not other.test", "TEMPORAL_TLS_SERVER_NAME"},
		"wrong key":         {[]string{trust, "TEMPORAL_API_KEY=wrong"}, `"default": unknown key`, "TEMPORAL_API_KEY"},
		"wrong namespace":   {[]string{trust, key, "TEMPORAL_NAMESPACE=play"}, `no namespace "play"`, "Name another"},
	} {
		t.Run(name, func(t *testing.T) {
			clearSettings(t)
			for _, entry := range c.env {
				name, value, _ := strings.Cut(entry, "=")
				t.Setenv(name, value)
			}
			conn, err := Connect(t.Context(), Target{Address: server.Listener.Addr().String()}, "test", slog.New(slog.DiscardHandler))
			if err == nil {
				conn.Close()
				if c.cause != "" {
					t.Error("it connects")
				}
			} else if problem := model.AsError(err); c.cause == "" || !strings.Contains(problem.Message, c.cause) || !strings.Contains(problem.Fix, c.fix) {
				t.Errorf("got %q, want %q and %q", problem.Sentences(), c.cause, c.fix)
			}
		})
	}
}
