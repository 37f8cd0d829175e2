package telemetry

import (
	"fmt"
	"strings"
	"testing"

	"covey/internal/config"
	"covey/internal/model"
)

// variables reads NAME=value words, in which _ at the start stands for the exporter's prefix.
func variables(words string) model.Env {
	return strings.Fields(strings.ReplaceAll(" "+words, " _", " "+otlpPrefix))
}

func TestResolve(t *testing.T) {
	settings := config.Telemetry{Endpoint: "https://mine/otlp", Protocol: config.ProtocolJSON, Headers: map[string]string{"Key": "mine"}, Content: true}
	for env, want := range map[string]string{
		"":                          "https://mine/otlp/v1/traces http/json map[key:mine] 10s map[service.name:covey] true",
		"_HEADERS=KEY=new":          "map[key:new]",
		"_ENDPOINT=http://c:4318":   "http://c:4318/v1/traces http/protobuf map[] ",
		"_ENDPOINT=http://c/base/":  "http://c/base/v1/traces ",
		"_TRACES_ENDPOINT=http://c": "http://c/ ",
		"_ENDPOINT=http://other _TRACES_ENDPOINT=http://c/x?k=v":      "http://c/x?k=v ",
		"_ENDPOINT=c:4317 _PROTOCOL=grpc":                             "https://c:4317" + grpcMethod,
		"_ENDPOINT=c:4317 _PROTOCOL=grpc _INSECURE=TRUE":              "http://c:4317" + grpcMethod,
		"_ENDPOINT=https://c _TRACES_PROTOCOL=grpc _INSECURE=true":    "https://c" + grpcMethod,
		"_ENDPOINT=http://c _HEADERS=a=b%20c+d==,e=, _TIMEOUT=250":    "map[a:b c+d== e:] 250ms",
		"OTEL_RESOURCE_ATTRIBUTES=service.name=a,env=ci":              "map[env:ci service.name:a]",
		"OTEL_RESOURCE_ATTRIBUTES=service.name=a OTEL_SERVICE_NAME=b": "map[service.name:b]",
		"HTTPS_PROXY=http://proxy:1":                                  "via http://proxy:1",
		"https_proxy=http://proxy:1 NO_PROXY=mine":                    "via <nil>",
		contentVariable + "=false":                                    "] false",
		"_ENDPOINT=c:4318":                                            "OTLP_ENDPOINT is not an http or https URL",
		"_PROTOCOL=http":                                              `PROTOCOL is "http", which is not a protocol`,
		"_TIMEOUT=10s":                                                "not a number of milliseconds",
		"_COMPRESSION=zstd":                                           "not a compression",
		"_INSECURE=1":                                                 "not true or false",
		"OTEL_SDK_DISABLED=yes":                                       "not true or false",
		"_HEADERS=a=b,hunter2":                                        "entry 2 of OTEL_EXPORTER_OTLP_HEADERS",
		"_HEADERS=Authorization:hunter2=":                             "HTTP does not allow",
		"_CLIENT_KEY=hunter2":                                         "CLIENT_KEY names no file",
		"_CERTIFICATE=destination_test.go":                            "certificate holds none",
		"_ENDPOINT=ftp://me:hunter2@c":                                "not an http or https URL",
	} {
		d, err := resolve(variables(env), settings)
		got := fmt.Sprintln(&d.url, d.protocol, d.headers, d.timeout, d.resource, d.content, "via", d.proxy)
		if err != nil {
			got = model.AsError(err).Sentences()
			if model.AsError(err).Fix == "" || strings.Contains(got, "hunter2") {
				t.Errorf("%s: the error has no fix, or quotes a secret: %s", env, got)
			}
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", env, got, want)
		}
	}
	if d, err := resolve(variables("_PROTOCOL=wrong"), config.Telemetry{}); d != nil || err != nil {
		t.Errorf("with no endpoint: got %v, %v", d, err)
	}
}

func TestTraceparent(t *testing.T) {
	const ids = "-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-"
	for given, want := range map[string]string{
		"00" + ids + "01": "00" + ids + "01", "01" + ids + "00-more": "00" + ids + "00",
		"00" + ids + "01-more": "", "ff" + ids + "01": "", "00" + ids + "1": "", "00" + strings.ToUpper(ids) + "01": "", "junk": "",
		"00-00000000000000000000000000000000-00f067aa0ba902b7-01": "", "00-4bf92f3577b34da6a3ce929d0e0e4736-0000000000000000-01": "",
	} {
		if got := traceparentOf(model.Env{"TRACEPARENT=" + given}); got != want {
			t.Errorf("%s: got %q, want %q", given, got, want)
		}
	}
}
