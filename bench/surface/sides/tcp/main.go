// The floor of the benchmark: a Go program that echoes bytes over TCP, with no protocol.
package main

import (
	"context"
	"io"
	"net"

	"github.com/odu-ci/odu/bench/surface/peer"
)

func main() {
	peer.Main(serve, func(addr string) (peer.Client, error) {
		conn, err := net.Dial("tcp", addr)
		return client{conn}, err
	})
}

func serve(l net.Listener) error {
	for {
		conn, err := l.Accept()
		if err != nil {
			return err
		}
		go func() {
			defer conn.Close()
			// Hiding the type keeps Copy from splicing, which is slower for a few bytes.
			plain := struct{ io.ReadWriter }{conn}
			_, _ = io.Copy(plain, plain) // the client reports a failure
		}()
	}
}

type client struct{ net.Conn }

func (c client) Echo(_ context.Context, text string) (string, error) {
	b := []byte(text)
	if _, err := c.Write(b); err != nil {
		return "", err
	}
	_, err := io.ReadFull(c, b)
	return string(b), err
}
