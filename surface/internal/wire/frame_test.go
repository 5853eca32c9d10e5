package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

func readAll(src io.Reader) (frames []string, err error) {
	r := NewReader(src)
	for {
		var f Frame
		if err := r.Next(&f); err != nil {
			return frames, err
		}
		frames = append(frames, fmt.Sprintf("%d %s %s %s %s %v", f.Type, f.ID, f.Tag, f.Headers, f.Body, f.Sizes))
	}
}

const sample = `{"_tag":"Request","id":0,"tag":"surface\/a","payload":{"a":"}\\\"\\"},"headers":[["k","v"]]}` +
	"\n\r\n" +
	` { "requestId" : "x" , "_tag" : "Ack" } ` + "\r\n" +
	`{"_tag":"Bytes","requestId":7,"sizes":[1,0,2]}` + "\n\n{\n" +
	`{"_tag":"Eof"}` + "\n"

func TestReader(t *testing.T) {
	got, err := readAll(strings.NewReader(sample))
	want := []string{`1 0 surface/a [["k","v"]] {"a":"}\\\"\\"} []`, `2 "x"    []`, "7 7   \n{\n [1 0 2]", "0     []"}
	if !slices.Equal(got, want) || !errors.Is(err, io.EOF) {
		t.Errorf("got %q, %v", got, err)
	}
	for input, want := range map[string]error{
		`{"_tag":"Ping"}`:                                                       io.ErrUnexpectedEOF,
		`{"_tag":"Ack","requestId":01}` + "\n":                                  ErrMalformed,
		`{"_tag":"Ack","requestId":{}}` + "\n":                                  ErrMalformed,
		`{"_tag":"Ping"} {"_tag":"Ping"}` + "\n":                                ErrMalformed,
		`{"_tag":"Bytes","requestId":1,"sizes":[4]}` + "\nab":                   io.ErrUnexpectedEOF,
		`{"_tag":"Bytes","requestId":1,"sizes":[-1]}` + "\n":                    ErrMalformed,
		`{"_tag":"Bytes","requestId":1,"sizes":[1,9223372036854775807]}` + "\n": ErrTooLarge,
	} {
		if _, err := readAll(strings.NewReader(input)); !errors.Is(err, want) {
			t.Errorf("%q: got %v; want %v", input, err, want)
		}
	}
}

func TestTheLargestFrameIsExact(t *testing.T) {
	const ping = `{"_tag":"Ping"}`
	largest := ping + strings.Repeat(" ", MaxFrame-len(ping))
	got, err := readAll(strings.NewReader(largest + "\n" + largest + " \n"))
	if len(got) != 1 || !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %d frames, %v", len(got), err)
	}
}

// FuzzReader holds that frames do not depend on how reads cut the input.
func FuzzReader(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte(`{"_tag":"Chunk","requestId":-1.5,"values":[null],"absent":true}` + "\n{\"\\"))
	f.Fuzz(func(t *testing.T, input []byte) {
		whole, wholeErr := readAll(iotest.DataErrReader(bytes.NewReader(input)))
		cut, cutErr := readAll(iotest.OneByteReader(bytes.NewReader(input)))
		if !slices.Equal(whole, cut) || wholeErr.Error() != cutErr.Error() {
			t.Errorf("at once: %q, %v\nbyte by byte: %q, %v", whole, wholeErr, cut, cutErr)
		}
	})
}

// FuzzMembers holds the scanner to a real decoder on every valid object.
func FuzzMembers(f *testing.F) {
	for line := range strings.Lines(sample) {
		f.Add([]byte(line))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		got := map[string]string{}
		ok := Members(input, func(name, value []byte) bool { got[string(name)] = string(value); return true })
		var want map[string]jsontext.Value
		if json.Unmarshal(input, &want) != nil || want == nil {
			return
		}
		for name, value := range want {
			ok = ok && got[name] == string(value)
		}
		if !ok || len(got) != len(want) {
			t.Errorf("got %q; want %q", got, want)
		}
	})
}
