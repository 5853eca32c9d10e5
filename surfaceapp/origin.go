package surfaceapp

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// allowedOrigins are the sites that may reach a handler, beside its own pages on loopback.
type allowedOrigins []*url.URL

func parseOrigins(origins []string) (allowedOrigins, error) {
	var allowed allowedOrigins
	for _, origin := range origins {
		parsed, err := ParseOrigin(origin)
		if err != nil {
			return nil, err
		}
		allowed = append(allowed, parsed)
	}
	return allowed, nil
}

// check turns away a foreign Host, which DNS rebinding would bring, and another site's page.
func (allowed allowedOrigins) check(r *http.Request) *Denial {
	loopback := IsLoopback((&url.URL{Host: r.Host}).Hostname())
	if !loopback && !slices.ContainsFunc(allowed, func(o *url.URL) bool { return servesHost(o, r.Host) }) {
		return &Denial{
			Status:  http.StatusMisdirectedRequest,
			Message: fmt.Sprintf("the host %q is not a loopback name and belongs to no allowed origin", r.Host),
		}
	}
	for _, origin := range r.Header.Values("Origin") {
		if !allowed.admits(origin, r, loopback) {
			return &Denial{Message: fmt.Sprintf("the origin %q is not allowed", origin)}
		}
	}
	return nil
}

func (allowed allowedOrigins) admits(origin string, r *http.Request, loopback bool) bool {
	o, err := ParseOrigin(origin)
	if err != nil {
		return false
	}
	// Behind a proxy only the list knows the scheme: the http twin of an
	// allowed https origin is somebody else's page.
	if loopback && servesHost(o, r.Host) && (o.Scheme == "https") == (r.TLS != nil) {
		return true
	}
	return slices.ContainsFunc(allowed, func(a *url.URL) bool { return a.Scheme == o.Scheme && a.Host == o.Host })
}

// servesHost reports whether a Host header names the origin.
func servesHost(origin *url.URL, host string) bool {
	return origin.Host == canonicalHost(origin.Scheme, host)
}

func canonicalHost(scheme, host string) string {
	return strings.TrimSuffix(strings.ToLower(host), ":"+defaultPort(scheme))
}

func defaultPort(scheme string) string {
	if scheme == "https" {
		return "443"
	}
	return "80"
}

// ParseOrigin parses "http://host:port" or "https://host:port" into the form
// that browsers send: lower case, with no default port and no final slash.
func ParseOrigin(origin string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(origin))
	if err != nil || !isOrigin(u) {
		return nil, fmt.Errorf(
			"%q is not an origin: write a scheme, a host and an optional port, as in http://127.0.0.1:8080", origin)
	}
	return &url.URL{Scheme: u.Scheme, Host: canonicalHost(u.Scheme, u.Host)}, nil
}

// IsLoopback reports whether a host name, without a port, is "localhost" or a
// loopback address. It asks no resolver.
func IsLoopback(hostname string) bool {
	if addr, err := netip.ParseAddr(hostname); err == nil {
		return addr.IsLoopback()
	}
	return strings.EqualFold(hostname, "localhost")
}

func isOrigin(u *url.URL) bool {
	web := u.Scheme == "http" || u.Scheme == "https"
	named := u.Hostname() != "" && !strings.Contains(u.Host, "*")
	bare := u.User == nil && (u.Path == "" || u.Path == "/") && u.RawQuery == "" && u.Fragment == ""
	return web && named && bare
}
