// Package peer is what the Go sides of the benchmark share: their command line and their work.
//
//	PROGRAM serve       prints its address, and serves until standard input closes
//	PROGRAM once ADDR   makes one call and prints the answer
//	PROGRAM greet       does the same for the address on each line of its input
//	PROGRAM drive ADDR  for each line "WORK SECONDS", does that work and prints its figures
//
// BENCH_VARIANT picks one of a side's set-ups.
package peer

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"os"
	"strings"
	"time"
)

// A Client makes calls on one connection. Each side implements what its rows need.
type Client interface {
	// Echo sends a small message, and returns the text that came back.
	Echo(ctx context.Context, text string) (string, error)
	Close() error
}

// A Streamer reads endless streams, giving got the length of each item until it returns false.
type Streamer interface {
	Items(ctx context.Context, size int, got func(size int) bool) error
	Texts(ctx context.Context, size int, got func(size int) bool) error
	Chunks(ctx context.Context, size int, got func(size int) bool) error
}

// Letters returns a source of texts of one size, by number. Those of one batch
// differ, or Effect's binary format would send only references to the first.
func Letters(size int) func(n int) string {
	const different = 4096
	b := make([]byte, different+size)
	for i := range b {
		b[i] = 'a' + rand.N[byte](26)
	}
	letters := string(b)
	return func(n int) string { return letters[n%different:][:size] }
}

// A Watcher shares one number with every other client.
type Watcher interface {
	Set(ctx context.Context, value int) error
	Watch(ctx context.Context, got func()) error
}

// Variant names the set-up that was asked for.
func Variant() string { return os.Getenv("BENCH_VARIANT") }

// Main runs the command line. A program that is only a server or only a client gives nil for the other.
func Main(serve func(net.Listener) error, dial func(addr string) (Client, error)) {
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 1 && args[0] == "serve":
		err = listen(serve)
	case len(args) == 2 && args[0] == "once":
		err = once(dial, args[1])
	case len(args) == 1 && args[0] == "greet":
		for lines := bufio.NewScanner(os.Stdin); err == nil && lines.Scan(); {
			err = once(dial, lines.Text())
		}
	case len(args) == 2 && args[0] == "drive":
		err = drive(func() (Client, error) { return dial(args[1]) })
	default:
		log.Fatal("usage: serve | once ADDR | greet | drive ADDR")
	}
	if err != nil {
		log.Fatal(err)
	}
}

func listen(serve func(net.Listener) error) error {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Println(l.Addr())
	go func() { log.Fatal(serve(l)) }()
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

func once(dial func(string) (Client, error), addr string) error {
	c, err := dial(addr)
	if err != nil {
		return err
	}
	defer c.Close()
	answer, err := c.Echo(context.Background(), hello)
	fmt.Println(answer)
	return err
}

func drive(dial func() (Client, error)) error {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		name, seconds, _ := strings.Cut(lines.Text(), " ")
		length, err := time.ParseDuration(seconds + "s")
		if err != nil {
			return err
		}
		figures, err := measure(name, dial, length)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		fmt.Println(strings.Trim(fmt.Sprint(figures), "[]"))
	}
	return nil
}
