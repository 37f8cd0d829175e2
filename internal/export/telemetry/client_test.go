package telemetry

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"covey/internal/export/telemetry/otlptest"
	"covey/internal/model"
	"covey/internal/store"
)

func TestAllProtocolsCarryTheSame(t *testing.T) {
	f := newFixture(t)
	f.work("b", "", "1")
	const content = contentVariable + "=true "
	want := f.export("b", content)
	if without := fmt.Sprint(f.export("b", "")); strings.Contains(without, "secret") || want[0].Message != "secret\uFFFD" {
		t.Errorf("with content the spans are %+v, and without it %s", want, without)
	}
	for _, protocol := range []string{"http/protobuf", "http/json", "grpc"} {
		if diff := cmp.Diff(want, f.export("b", content+"_PROTOCOL="+protocol)); diff != "" {
			t.Errorf("%s: %s", protocol, diff)
		}

		c := otlptest.New(t)
		c.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
		c.StartTLS()
		key, err := x509.MarshalPKCS8PrivateKey(c.TLS.Certificates[0].PrivateKey)
		f.check(err)
		f.file("key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
		f.file("cert", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Certificate().Raw})))
		_, err = f.Export(t.Context(), "b", f.env(content+"_COMPRESSION=gzip _CERTIFICATE=cert _CLIENT_CERTIFICATE=cert _CLIENT_KEY=key "+
			"_PROTOCOL="+protocol+" _ENDPOINT="+c.URL).With("PWD", f.home))
		if diff := cmp.Diff(want, c.Spans()); err != nil || diff != "" {
			t.Errorf("%s with gzip and TLS: %v %s", protocol, err, diff)
		}
	}
}

func TestALargeTreeGoesInSeveralRequests(t *testing.T) {
	f := newFixture(t)
	f.work("b", "", "first")
	f.write(func(tx *store.Tx) {
		for i, now := 0, tick(); i < 2*maxBatchSpans; i++ {
			tx.AddCall("b-worker", call(fmt.Sprint(i), now))
		}
	})
	if got := len(f.export("b", "").Of(opChat)); got != 2*maxBatchSpans+1 {
		t.Errorf("%d calls came", got)
	}
}

func TestARefusalIsReportedWithItsCause(t *testing.T) {
	f := newFixture(t)
	f.work("b", "", "1")
	for want, answer := range map[string]struct {
		protocol, header, value string
		status                  int
		body                    string
	}{
		"401 Unauthorized: no key": {"http/protobuf", "Content-Type", "application/x-protobuf", 401, "\x08\x10\x12\x06no key"},
		"403 Forbidden: … or …?":   {"http/protobuf", "Content-Type", "text/plain", 403, "hunter2 or hunter2-token?"},
		"307 Temporary Redirect":   {"http/protobuf", "Location", "/elsewhere", 307, ""},
		"a web page":               {"http/protobuf", "Content-Type", "text/html", 200, "<html>"},
		"rejected 2 spans: old":    {"http/json", "Content-Type", "application/json", 200, `{"partialSuccess":{"rejectedSpans":"2","errorMessage":"old"}}`},
		"gRPC status 16":           {"grpc", "Grpc-Status", "16", 200, ""},
		"rejected 1 span":          {"grpc", "Grpc-Status", "0", 200, "\x00\x00\x00\x00\x04\x0a\x02\x08\x01"},
	} {
		c := otlptest.New(t)
		c.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set(answer.header, answer.value)
			w.WriteHeader(answer.status)
			_, _ = io.WriteString(w, answer.body) // the export's error shows a failure
		})
		c.Start()
		_, err := f.Export(t.Context(), "b", f.env("_HEADERS=authorization=Bearer%20hunter2-token _PROTOCOL="+answer.protocol+" _ENDPOINT="+strings.Replace(c.URL, "//", "//me:hunter2@", 1)))
		if err == nil || model.AsError(err).Code != model.CodeInternal || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
