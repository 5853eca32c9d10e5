package footprint

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/odu-ci/odu/odu/internal/worker/watcher"
)

// systemSockets start the paths of the system's services for user names and for logging.
var systemSockets = []string{
	"/var/run/nscd/", "/run/nscd/", "/var/lib/sss/pipes/", "/run/systemd/userdb/", "/dev/log", "/run/systemd/journal/",
}

// resolverSocket starts the paths at which systemd resolves names.
const resolverSocket = "/run/systemd/resolve/"

const dnsPort = 53

// sockets are the local ones with no path that a recipe served, and that it talked to.
type sockets struct {
	proxies         []string // ports on this machine
	served, reached map[watcher.Address]bool
}

// Serve notes a socket that the recipe listens on.
func (r *Recorder) Serve(address watcher.Address) {
	if r.sockets.served == nil {
		r.sockets.served = map[watcher.Address]bool{}
	}
	r.sockets.served[address] = true
}

// Connect notes a socket that the recipe talks to.
func (r *Recorder) Connect(address watcher.Address) {
	ip, port := address.IP.Addr(), address.IP.Port()
	local := address.Abstract != "" || ip.IsLoopback() || ip.IsUnspecified()
	switch {
	case ip.IsValid() && (port == 0 || port == 65535) && local:
		// The C library connects to these to learn its own address, and sends nothing.
	case port == dnsPort:
		r.useNetwork("to resolve a name")
	case !local || slices.Contains(r.sockets.proxies, strconv.Itoa(int(port))):
		r.useNetwork(address.IP.String())
	default:
		if r.sockets.reached == nil {
			r.sockets.reached = map[watcher.Address]bool{}
		}
		r.sockets.reached[address] = true
	}
}

func (r *Recorder) useNetwork(what string) { r.found.Network = cmp.Or(r.found.Network, what) }

// connectPath notes a socket that has a path. e is nil if that leads nowhere, or into a store.
func (r *Recorder) connectPath(path string, e *entry, kind Kind) {
	switch {
	case slices.ContainsFunc(systemSockets, func(prefix string) bool { return strings.HasPrefix(path, prefix) }):
	case strings.HasPrefix(path, resolverSocket):
		r.useNetwork("to resolve a name")
	case e != nil && (kind == Absent || e.order != 0 && e.before.Kind == Absent):
		e.need() // there is none, or the recipe made it
	case e != nil || Look(path).Kind != Absent:
		r.useLocal("talked to the socket " + r.view.name(path))
	}
}

// stranger names a local socket that the recipe talked to and did not serve, or gives "".
func (s sockets) stranger() string {
	var names []string
	for address := range s.reached {
		if !s.serves(address) {
			names = append(names, cmp.Or(address.Abstract, address.IP.String()))
		}
	}
	if len(names) == 0 {
		return ""
	}
	return slices.Min(names)
}

// serves goes by the port alone for "localhost", which clients try on both IPv4 and IPv6.
func (s sockets) serves(address watcher.Address) bool {
	if s.served[address] || address.Abstract != "" {
		return s.served[address]
	}
	for _, ip := range []string{"0.0.0.0", "::", "127.0.0.1", "::1"} {
		if s.served[watcher.Address{IP: netip.AddrPortFrom(netip.MustParseAddr(ip), address.IP.Port())}] {
			return true
		}
	}
	return false
}
