package telemetry

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"maps"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/sys/proxy"
)

const (
	otlpPrefix      = "OTEL_EXPORTER_OTLP_"
	contentVariable = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
	grpcMethod      = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"
	defaultTimeout  = 10 * time.Second
)

// destination is a collector, how to reach it, and what is sent to it.
type destination struct {
	url      url.URL
	protocol string
	headers  map[string]string
	timeout  time.Duration
	gzip     bool
	proxy    *url.URL
	// These hold PEM.
	rootCAs, certificate, key string

	resource map[string]string
	content  bool
}

// String names the collector, without any secret that its URL holds.
func (d *destination) String() string {
	return d.url.Scheme + "://" + d.url.Host + strings.TrimSuffix(d.url.Path, grpcMethod)
}

// identity is the same for destinations that can share requests. It holds secrets.
func (d *destination) identity() string {
	return fmt.Sprintf("%q %q %q %q %d %t %q %q %q %q %t",
		&d.url, d.proxy, d.protocol, d.headers, d.timeout, d.gzip, d.rootCAs, d.certificate, d.key, d.resource, d.content)
}

func namesCollector(env model.Env) bool { return otlp(env, "ENDPOINT").value != "" }

// disabledBy names the variable with which a caller turns traces off, or returns "".
func disabledBy(env model.Env) string {
	if o := variable(env, "OTEL_SDK_DISABLED"); strings.EqualFold(o.value, "true") {
		return o.name
	}
	o := variable(env, "OTEL_TRACES_EXPORTER")
	for name := range strings.SplitSeq(cmp.Or(o.value, "otlp"), ",") {
		if strings.EqualFold(strings.TrimSpace(name), "otlp") {
			return ""
		}
	}
	return o.name
}

// resolve returns where a caller's traces go, or nil if no collector is named.
func resolve(env model.Env, settings config.Telemetry) (*destination, error) {
	if namesCollector(env) {
		settings = config.Telemetry{Content: settings.Content} // one collector's secrets never go to another
	} else if settings.Endpoint == "" {
		return nil, nil
	}
	d := &destination{headers: map[string]string{}, resource: map[string]string{}, content: settings.Content}
	for name, value := range settings.Headers {
		d.headers[strings.ToLower(name)] = value
	}
	err := cmp.Or(d.readAddress(env, settings), d.readHeaders(env), d.readTransport(env), d.readTLS(env, settings), d.readResource(env))
	return d, err
}

func (d *destination) readAddress(env model.Env, settings config.Telemetry) error {
	protocol := otlp(env, "PROTOCOL").or(option{"telemetry.protocol", cmp.Or(settings.Protocol, config.ProtocolProtobuf)})
	d.protocol = strings.ToLower(protocol.value)
	if d.protocol != config.ProtocolProtobuf && d.protocol != config.ProtocolJSON && d.protocol != config.ProtocolGRPC {
		return protocol.invalid("a protocol").WithFix("Use http/protobuf, http/json or grpc.")
	}
	insecure, err := otlp(env, "INSECURE").boolean(false)
	if err != nil {
		return err
	}
	endpoint := otlp(env, "ENDPOINT").or(option{"telemetry.endpoint", settings.Endpoint})
	address := endpoint.value
	if d.protocol == config.ProtocolGRPC && !strings.Contains(address, "://") {
		scheme := "https://"
		if insecure {
			scheme = "http://"
		}
		address = scheme + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return model.Invalid("%s is not an http or https URL", endpoint.name).WithFix("Give one such as http://localhost:4318.")
	}
	switch {
	case d.protocol == config.ProtocolGRPC:
		u.Path = grpcMethod
		u.RawPath = ""
		u.RawQuery = ""
	case endpoint.name == otlpPrefix+"TRACES_ENDPOINT":
		u.Path = cmp.Or(u.Path, "/")
	default:
		u.Path = cmp.Or(u.Path, "/")
		u = u.JoinPath("v1", "traces")
	}
	d.url = *u
	d.proxy = proxy.For(env, u)
	if d.protocol == config.ProtocolGRPC && u.Scheme == "http" {
		d.proxy = nil // a proxy would be spoken to in HTTP/1
	}
	return nil
}

func (d *destination) readHeaders(env model.Env) error {
	headers, err := otlp(env, "HEADERS").pairs()
	for name, value := range headers {
		d.headers[strings.ToLower(name)] = value
	}
	for name, value := range d.headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			// The name is not quoted, since it may be a secret out of place.
			return model.Invalid("a header for the collector has a character that HTTP does not allow").
				WithFix("Check %sHEADERS and telemetry.headers for a space or a colon in a name, and for line breaks.", otlpPrefix)
		}
	}
	return err
}

func (d *destination) readTransport(env model.Env) error {
	d.timeout = defaultTimeout
	if timeout := otlp(env, "TIMEOUT"); timeout.value != "" {
		ms, err := strconv.ParseUint(timeout.value, 10, 31)
		if err != nil {
			return timeout.invalid("a number of milliseconds").WithFix("Give one such as 10000.")
		}
		d.timeout = cmp.Or(time.Duration(ms)*time.Millisecond, maxSpanAge) // 0 stands for no limit
	}
	compression := otlp(env, "COMPRESSION")
	d.gzip = strings.EqualFold(compression.value, "gzip")
	if !d.gzip && !strings.EqualFold(cmp.Or(compression.value, "none"), "none") {
		return compression.invalid("a compression").WithFix("Use gzip or none.")
	}
	return nil
}

func (d *destination) readTLS(env model.Env, settings config.Telemetry) error {
	authority := otlp(env, "CERTIFICATE").or(option{"telemetry.certificate", settings.Certificate})
	var authorityErr, certificateErr, keyErr error
	d.rootCAs, authorityErr = authority.file(env)
	d.certificate, certificateErr = otlp(env, "CLIENT_CERTIFICATE").file(env)
	d.key, keyErr = otlp(env, "CLIENT_KEY").file(env)
	_, err := d.tlsConfig()
	return cmp.Or(authorityErr, certificateErr, keyErr, err)
}

func (d *destination) tlsConfig() (*tls.Config, error) {
	c := new(tls.Config)
	if d.rootCAs != "" {
		c.RootCAs = x509.NewCertPool()
		if !c.RootCAs.AppendCertsFromPEM([]byte(d.rootCAs)) {
			return nil, model.Invalid("the file of the collector's certificate holds none").
				WithFix("Name a PEM file in %sCERTIFICATE or telemetry.certificate.", otlpPrefix)
		}
	}
	if d.certificate != "" || d.key != "" {
		pair, err := tls.X509KeyPair([]byte(d.certificate), []byte(d.key))
		if err != nil {
			return nil, model.Invalid("the client certificate cannot be used: %v", err).
				WithFix("Name a matching pair of PEM files in %[1]sCLIENT_CERTIFICATE and %[1]sCLIENT_KEY.", otlpPrefix)
		}
		c.Certificates = []tls.Certificate{pair}
	}
	return c, nil
}

// readResource reads the resource's attributes, and whether content is sent.
func (d *destination) readResource(env model.Env) error {
	attributes, err := variable(env, "OTEL_RESOURCE_ATTRIBUTES").pairs()
	if err != nil {
		return err
	}
	maps.Copy(d.resource, attributes)
	d.resource[keyService] = cmp.Or(variable(env, "OTEL_SERVICE_NAME").value, d.resource[keyService], "covey")
	if _, err := variable(env, "OTEL_SDK_DISABLED").boolean(false); err != nil {
		return err
	}
	// Other instrumentations of the GenAI conventions take these words for true and false.
	switch content := variable(env, contentVariable); strings.ToLower(content.value) {
	case "span_only", "span_and_event":
		d.content = true
	case "no_content", "event_only":
		d.content = false
	default:
		d.content, err = content.boolean(d.content)
	}
	return err
}
