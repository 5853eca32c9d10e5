// Package lsof finds a TCP socket's owner where the kernel has no public call
// for it. It builds everywhere, so that it is tested everywhere.
package lsof

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// Owner runs the lsof at path and returns the user whose socket leads from
// client to server. Unless run by root, lsof sees no other user's sockets.
func Owner(path string, client, server netip.AddrPort) (uid int, found bool, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	out, err := exec.CommandContext(
		ctx,
		path,
		"-nPw",
		"-Fun",
		"-sTCP:ESTABLISHED",
		fmt.Sprintf("-iTCP:%d", client.Port()),
	).Output()
	var exit *exec.ExitError
	if err != nil && !errors.As(err, &exit) { // exit 1 only means that nothing matched
		return 0, false, err
	}
	socket, user := "n"+client.String()+"->"+server.String(), ""
	for line := range strings.SplitSeq(string(out), "\n") {
		if rest, ok := strings.CutPrefix(line, "u"); ok {
			user = rest
		} else if line == socket {
			uid, err := strconv.Atoi(user)
			return uid, err == nil, err
		}
	}
	return 0, false, nil
}
