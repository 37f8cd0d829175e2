package telemetry

import (
	"net/url"
	"strings"

	"covey/internal/model"
	"covey/internal/sys/safefile"
	"covey/internal/text"
)

// option is a value, and the name that its user knows it by.
type option struct{ name, value string }

func (o option) or(other option) option {
	if o.value == "" {
		return other
	}
	return o
}

func (o option) invalid(wanted string) *model.Error {
	return model.Invalid("%s is %q, which is not %s", o.name, text.Line(o.value, 80), wanted)
}

func variable(env model.Env, name string) option {
	return option{name, strings.TrimSpace(env.Get(name))}
}

// otlp reads one of the exporter's variables. The one for traces wins over the one for all signals.
func otlp(env model.Env, suffix string) option {
	return variable(env, otlpPrefix+"TRACES_"+suffix).or(variable(env, otlpPrefix+suffix))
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
	return false, o.invalid("true or false").WithFix("Set it to one of those, or unset it.")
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
		name = strings.TrimSpace(name)
		if !isPair || name == "" || err != nil {
			return nil, model.Invalid("entry %d of %s is not name=value", i+1, o.name).
				WithFix("Put commas between entries. In a value, write a comma as %%2C and a percent sign as %%25.")
		}
		pairs[name] = value
	}
	return pairs, nil
}

// file reads the file that an option names, relative to the caller's directory.
func (o option) file(env model.Env) (string, error) {
	if o.value == "" {
		return "", nil
	}
	const maxBytes = 4 << 20
	if data, err := safefile.Read(env.Abs(o.value), maxBytes); err == nil && len(data) > 0 {
		return string(data), nil
	}
	// The value is not quoted, since it may be a key in place of its path.
	return "", model.Invalid("%s names no file that can be read", o.name).WithFix("Give the path of a PEM file.")
}
