package telemetry

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"covey/internal/config"
	"covey/internal/model"
	"covey/internal/sys/proxy"
	"covey/internal/text"
)

const (
	otlpPrefix      = "OTEL_EXPORTER_OTLP_"
	contentVariable = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
	grpcMethod      = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"
	defaultTimeout  = 10 * time.Second
)

// destination is a collector, how to reach it, and what it is told.
type destination struct {
	url      url.URL
	protocol string
	headers  map[string]string
	timeout  time.Duration
	gzip     bool
	proxy    *url.URL
	// These hold PEM.
	authority, certificate, key string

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
		&d.url, d.proxy, d.protocol, d.headers, d.timeout, d.gzip, d.authority, d.certificate, d.key, d.resource, d.content)
}

// option is a value, and the name that its user knows it by.
type option struct{ name, value string }

func (o option) or(other option) option {
	if o.value == "" {
		return other
	}
	return o
}

func (o option) isNot(wanted string) *model.Error {
	return model.Invalid("%s is %q, which is not %s", o.name, text.Line(o.value, 80), wanted)
}

func variable(env model.Env, name string) option {
	return option{name, strings.TrimSpace(env.Get(name))}
}

// otlp reads one of the exporter's variables. That for traces goes before that for all signals.
func otlp(env model.Env, suffix string) option {
	return variable(env, otlpPrefix+"TRACES_"+suffix).or(variable(env, otlpPrefix+suffix))
}

func namesCollector(env model.Env) bool { return otlp(env, "ENDPOINT").value != "" }

// switchedOff names the variable with which a caller turns traces off, or returns "".
func switchedOff(env model.Env) string {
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
	return d, cmp.Or(d.readAddress(env, settings), d.readHeaders(env), d.readTransfer(env), d.readTLS(env, settings), d.readSubject(env))
}

func (d *destination) readAddress(env model.Env, settings config.Telemetry) error {
	protocol := otlp(env, "PROTOCOL").or(option{"telemetry.protocol", cmp.Or(settings.Protocol, config.ProtocolProtobuf)})
	d.protocol = strings.ToLower(protocol.value)
	if d.protocol != config.ProtocolProtobuf && d.protocol != config.ProtocolJSON && d.protocol != config.ProtocolGRPC {
		return protocol.isNot("a protocol").WithFix("Use http/protobuf, http/json or grpc.")
	}
	insecure, err := otlp(env, "INSECURE").boolean(false)
	if err != nil {
		return err
	}
	endpoint := otlp(env, "ENDPOINT").or(option{"telemetry.endpoint", settings.Endpoint})
	address := endpoint.value
	if d.protocol == config.ProtocolGRPC && !strings.Contains(address, "://") {
		address = map[bool]string{true: "http://", false: "https://"}[insecure] + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return model.Invalid("%s is not an http or https URL", endpoint.name).WithFix("Give one such as http://localhost:4318.")
	}
	switch {
	case d.protocol == config.ProtocolGRPC:
		u.Path, u.RawPath, u.RawQuery = grpcMethod, "", ""
	case endpoint.name == otlpPrefix+"TRACES_ENDPOINT":
		u.Path = cmp.Or(u.Path, "/")
	default:
		u.Path = cmp.Or(u.Path, "/")
		u = u.JoinPath("v1", "traces")
	}
	d.url, d.proxy = *u, proxy.For(env, u)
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

func (d *destination) readTransfer(env model.Env) error {
	d.timeout = defaultTimeout
	if timeout := otlp(env, "TIMEOUT"); timeout.value != "" {
		ms, err := strconv.ParseUint(timeout.value, 10, 31)
		if err != nil {
			return timeout.isNot("a number of milliseconds").WithFix("Give one such as 10000.")
		}
		d.timeout = cmp.Or(time.Duration(ms)*time.Millisecond, horizon) // 0 stands for no limit
	}
	compression := otlp(env, "COMPRESSION")
	if d.gzip = strings.EqualFold(compression.value, "gzip"); !d.gzip && !strings.EqualFold(cmp.Or(compression.value, "none"), "none") {
		return compression.isNot("a compression").WithFix("Use gzip or none.")
	}
	return nil
}

func (d *destination) readTLS(env model.Env, settings config.Telemetry) error {
	authority := otlp(env, "CERTIFICATE").or(option{"telemetry.certificate", settings.Certificate})
	var errs [3]error
	d.authority, errs[0] = authority.file(env)
	d.certificate, errs[1] = otlp(env, "CLIENT_CERTIFICATE").file(env)
	d.key, errs[2] = otlp(env, "CLIENT_KEY").file(env)
	_, err := d.tlsConfig()
	return cmp.Or(errs[0], errs[1], errs[2], err)
}

func (d *destination) tlsConfig() (*tls.Config, error) {
	c := new(tls.Config)
	if d.authority != "" {
		if c.RootCAs = x509.NewCertPool(); !c.RootCAs.AppendCertsFromPEM([]byte(d.authority)) {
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

// readSubject reads what spans say, beyond the runs' own facts.
func (d *destination) readSubject(env model.Env) error {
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

func (o option) boolean(unset bool) (bool, error) {
	switch strings.ToLower(o.value) {
	case "":
		return unset, nil
	case "true":
		return true, nil
	case "false":
		return false, nil
	}
	return false, o.isNot("true or false").WithFix("Set it to one of those, or unset it.")
}

// pairs reads a list such as a=1,b=x%20y. Its error quotes nothing, since values may be secrets.
func (o option) pairs() (map[string]string, error) {
	pairs := map[string]string{}
	for i, entry := range strings.Split(o.value, ",") {
		if strings.TrimSpace(entry) == "" {
			continue
		}
		name, encoded, isPair := strings.Cut(entry, "=")
		value, err := url.PathUnescape(strings.TrimSpace(encoded))
		if name = strings.TrimSpace(name); !isPair || name == "" || err != nil {
			return nil, model.Invalid("entry %d of %s is not name=value", i+1, o.name).
				WithFix("Put commas between entries. In a value, write a comma as %%2C and a percent sign as %%25.")
		}
		pairs[name] = value
	}
	return pairs, nil
}

// file reads the file that an option names, from where the caller stands.
func (o option) file(env model.Env) (string, error) {
	if o.value == "" {
		return "", nil
	}
	path := o.value
	if !filepath.IsAbs(path) {
		path = filepath.Join(env.Get("PWD"), path)
	}
	const mostBytes = 4 << 20
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 && info.Size() <= mostBytes {
		if data, err := os.ReadFile(path); err == nil {
			return string(data), nil
		}
	}
	// The value is not quoted, since it may be a key in place of its path.
	return "", model.Invalid("%s names no file that can be read", o.name).WithFix("Give the path of a PEM file.")
}
