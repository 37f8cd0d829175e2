package model

import (
	"cmp"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpproxy"
)

// ProxyVariables are those that Env.Proxy reads.
var ProxyVariables = []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"}

// Proxy returns the proxy that an environment names for a URL, or nil. The daemon's own environment has none.
func (e Env) Proxy(u *url.URL) *url.URL {
	get := func(name string) string { return cmp.Or(e.Get(name), e.Get(strings.ToLower(name))) }
	proxies := httpproxy.Config{HTTPProxy: get("HTTP_PROXY"), HTTPSProxy: get("HTTPS_PROXY"), NoProxy: get("NO_PROXY")}
	proxy, _ := proxies.ProxyFunc()(u) // fails only under CGI
	return proxy
}
