package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A trial is one side, ready to be sampled any number of times.
type trial struct {
	sample func() ([]float64, error)
	close  func()
	server *process // if one lives as long as the trial
}

// ask has a client do some work, and returns its figures.
func ask(client *process, work string, length time.Duration) (figures []float64, _ error) {
	fmt.Fprintln(client.in, work, length.Seconds()) // a dead client does not answer
	line, err := client.line()
	if err != nil {
		return nil, err
	}
	for field := range strings.FieldsSeq(line) {
		figure, err := strconv.ParseFloat(field, 64)
		if err != nil {
			return nil, err
		}
		figures = append(figures, figure)
	}
	return figures, nil
}

// driven keeps a client and a server running between samples, so that both stay warm.
func driven(work string, length, roundTrip time.Duration) func(side) (trial, error) {
	return func(s side) (trial, error) {
		server, addr, err := s.serve()
		if err == nil && roundTrip > 0 {
			addr, err = delay(addr, roundTrip/2)
		}
		if err != nil {
			return trial{}, err
		}
		client, err := start(s.command(s.clientArgs, "drive", addr))
		if err != nil {
			return trial{}, err
		}
		sample := func() ([]float64, error) { return ask(client, work, length) }
		return trial{sample, func() { client.stop(); server.stop() }, server}, nil
	}
}

// once runs a client that makes one call, and returns how long it lived.
func (s side) once(addr string) ([]float64, error) {
	began := time.Now()
	out, err := s.command(s.clientArgs, "once", addr).Output()
	took := time.Since(began)
	if err == nil && !strings.Contains(string(out), "hello") {
		err = fmt.Errorf("the answer was %q", out)
	}
	return []float64{took.Seconds()}, err
}

func oneShot(s side) (trial, error) {
	server, addr, err := s.serve()
	return trial{sample: func() ([]float64, error) { return s.once(addr) }, close: func() { server.stop() }}, err
}

// fresh samples a new server each time, just after its first answer to a client that was already running.
func fresh(s side, figure func(server *process, age time.Duration) float64) (trial, error) {
	client, err := start(s.command(s.clientArgs, "greet"))
	sample := func() ([]float64, error) {
		began := time.Now()
		server, addr, err := s.serve()
		if err != nil {
			return nil, err
		}
		defer server.stop()
		fmt.Fprintln(client.in, addr) // a dead client does not answer
		if answer, err := client.line(); answer != "hello" {
			return nil, errors.Join(err, fmt.Errorf("the answer was %q", answer))
		}
		return []float64{figure(server, time.Since(began))}, nil
	}
	return trial{sample: sample, close: func() { client.stop() }}, err
}

func starting(s side) (trial, error) {
	return fresh(s, func(_ *process, age time.Duration) float64 { return age.Seconds() })
}

func idling(s side) (trial, error) {
	return fresh(s, func(server *process, _ time.Duration) float64 {
		time.Sleep(100 * time.Millisecond)
		return server.memory("VmRSS")
	})
}
