package webserver

import (
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/idna"

	"covey/internal/model"
)

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// origin is a scheme, a host and a port, each as a browser writes it.
type origin struct{ scheme, hostname, port string }

func parseOrigin(raw string) (origin, error) {
	invalid := func(cause string) (origin, error) {
		return origin{}, model.Invalid("%q is not an origin: %s", raw, cause).
			WithFix("Give the address at which your tunnel shows covey, such as https://box.example.ts.net or http://localhost:9000.").At("origin")
	}
	u, err := url.Parse(strings.TrimSpace(raw))
	switch {
	case err != nil:
		return invalid("it is not a URL")
	case defaultPorts[u.Scheme] == "":
		return invalid("it must start with https:// or http://")
	case u.User != nil:
		return invalid("it has a user name")
	case strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "":
		return invalid("nothing may follow the host and the port")
	}
	o := origin{scheme: u.Scheme, port: defaultPorts[u.Scheme]}
	if ip, err := netip.ParseAddr(u.Hostname()); err == nil {
		o.hostname = ip.String()
	} else if o.hostname, err = idna.Lookup.ToASCII(u.Hostname()); err != nil || o.hostname == "" {
		return invalid("it needs the name of one host")
	}
	if u.Port() != "" {
		port, err := strconv.ParseUint(u.Port(), 10, 16)
		if err != nil || port == 0 {
			return invalid("its port must be from 1 to 65535")
		}
		o.port = strconv.FormatUint(port, 10)
	}
	return o, nil
}

func (o origin) hostAndPort() string { return net.JoinHostPort(o.hostname, o.port) }

// host leaves out the scheme's own port.
func (o origin) host() string { return strings.TrimSuffix(o.hostAndPort(), ":"+defaultPorts[o.scheme]) }

func (o origin) String() string { return o.scheme + "://" + o.host() }

// hasHost reports whether a Host header names the origin.
func (o origin) hasHost(header string) bool {
	return strings.EqualFold(header, o.host()) || strings.EqualFold(header, o.hostAndPort())
}

func (o origin) isSecure() bool { return o.scheme == "https" }
