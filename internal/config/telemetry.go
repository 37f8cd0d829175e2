package config

// The protocols that traces can be sent in.
const (
	ProtocolProtobuf = "http/protobuf"
	ProtocolJSON     = "http/json"
	ProtocolGRPC     = "grpc"
)

// Telemetry says where traces go when a caller's variables name no collector, and what they hold.
type Telemetry struct {
	Endpoint, Protocol, Certificate string
	Headers                         map[string]string
	// Watched sends the runs that covey did not start, too.
	Watched bool
	// Content adds prompts, titles, results, tool text and reasons.
	Content bool
}

func telemetrySpec() spec[Telemetry] {
	return object(
		field("endpoint", "The collector's base URL, such as http://localhost:4318.", str[string](),
			func(t *Telemetry) *string { return &t.Endpoint }),
		field("protocol", "How that collector is spoken to.", oneOf(ProtocolProtobuf, ProtocolJSON, ProtocolGRPC),
			func(t *Telemetry) *string { return &t.Protocol }),
		field("headers", "Headers for that collector, by name.", headersSpec(),
			func(t *Telemetry) *map[string]string { return &t.Headers }),
		field("certificate", "The absolute path of a PEM file with the authority that signed that collector's certificate.", str[string](),
			func(t *Telemetry) *string { return &t.Certificate }),
		field("watched", "Send watched sessions too, from now on.", boolean(), func(t *Telemetry) *bool { return &t.Watched }),
		field("content", "Send prompts, titles, results, tool text and reasons too.", boolean(), func(t *Telemetry) *bool { return &t.Content }),
	)
}

func headersSpec() spec[map[string]string] {
	return mapOf(str[string]().schema, func(m member, headers *map[string]string) error {
		var content string
		if *headers == nil {
			*headers = map[string]string{}
		}
		err := str[string]().decode(m.value, &content)
		(*headers)[m.name] = content
		return err
	})
}
