// Package proxy finds the HTTP proxy that a client's environment names. The daemon's own environment has none.
package proxy

import (
	"cmp"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"covey/internal/model"
)

// Variables are those that For reads.
var Variables = []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"}

// For returns the proxy that an environment names for a URL, or nil.
func For(env model.Env, u *url.URL) *url.URL {
	get := func(name string) string { return cmp.Or(env.Get(name), env.Get(strings.ToLower(name))) }
	proxies := httpproxy.Config{HTTPProxy: get("HTTP_PROXY"), HTTPSProxy: get("HTTPS_PROXY"), NoProxy: get("NO_PROXY")}
	proxy, _ := proxies.ProxyFunc()(u) // fails only under CGI
	return proxy
}
