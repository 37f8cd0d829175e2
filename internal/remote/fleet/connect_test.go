package fleet

import (
	"context"
	"crypto/tls"
	"crypto/x509"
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
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"covey/internal/model"
)

// guardedService is as much of Temporal as Connect needs. It has one namespace, and takes one key or any certificate.
type guardedService struct {
	workflowservice.UnimplementedWorkflowServiceServer
}

func (guardedService) DescribeTaskQueue(ctx context.Context, req *workflowservice.DescribeTaskQueueRequest) (*workflowservice.DescribeTaskQueueResponse, error) {
	caller, _ := peer.FromContext(ctx)
	hasCertificate := len(caller.AuthInfo.(credentials.TLSInfo).State.PeerCertificates) > 0
	switch {
	case !hasCertificate && !slices.Contains(metadata.ValueFromIncomingContext(ctx, "authorization"), "Bearer made-up-key"):
		return nil, status.Error(codes.Unauthenticated, "unknown key")
	case req.GetNamespace() != "default":
		return nil, serviceerror.ToStatus(serviceerror.NewNamespaceNotFound(req.GetNamespace())).Err()
	}
	return &workflowservice.DescribeTaskQueueResponse{}, nil
}

func writePEM(t *testing.T, kind string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.pem")
	if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data}), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAWrongCertificateKeyOrNamespaceIsExplained(t *testing.T) {
	service := grpc.NewServer()
	workflowservice.RegisterWorkflowServiceServer(service, guardedService{})
	server := httptest.NewUnstartedServer(service)
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(t.Output(), "", 0)
	server.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
	server.StartTLS()
	defer server.Close()
	privateKey, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	certificate := writePEM(t, "CERTIFICATE", server.Certificate().Raw)

	trust, key := "TEMPORAL_TLS_SERVER_CA_CERT_PATH="+certificate, "TEMPORAL_API_KEY=made-up-key"
	pair := []string{"TEMPORAL_TLS_CLIENT_CERT_PATH=" + certificate, "TEMPORAL_TLS_CLIENT_KEY_PATH=" + writePEM(t, "PRIVATE KEY", privateKey)}
	for name, c := range map[string]struct {
		env        []string
		cause, fix string
	}{
		"a key":             {env: []string{trust, key}},
		"a certificate":     {env: append(pair, trust)},
		"neither":           {[]string{trust}, `"default": unknown key`, "TEMPORAL_TLS_CLIENT_CERT_PATH"},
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

func TestEveryFormOfAHangUpSuggestsAClientCertificate(t *testing.T) {
	for _, fault := range []string{
		"error reading server preface: remote error: tls: certificate required", "error reading server preface: EOF",
		"write: broken pipe", "write: connection reset by peer",
	} {
		if fix := connectionFix(fault); !strings.Contains(fix, clientCertificate) {
			t.Errorf("%s: %s", fault, fix)
		}
	}
}
