package surface

import (
	"bytes"
	"context"
	"math/bits"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/odu-ci/odu/surface/internal/wire"
)

// A chunk is the items of a subscription that arrived together.
type chunk struct {
	body   []byte
	sizes  []int // set if body is raw bytes rather than a JSON array
	absent bool
	lazy   bool
	spare  *[]byte // body's memory, if it is from spares
}

func (c chunk) cost() int { return len(c.body) + len(c.sizes) + 64 }

// spares holds the memory of busy streams' chunks, by the logarithm of its size.
// Without it such a reader spends most of its time on page faults and collections.
var spares [20]sync.Pool

// newChunk copies f. With reuse, the reader must call release when it is done.
func newChunk(f *wire.Frame, reuse bool) chunk {
	c := chunk{absent: f.Absent, lazy: f.Lazy}
	if f.Type == wire.Bytes {
		c.sizes = f.Sizes
	}
	class := bits.Len(uint(len(f.Body) - 1))
	if !reuse || class >= len(spares) {
		c.body = bytes.Clone(f.Body)
		return c
	}
	c.spare, _ = spares[class].Get().(*[]byte)
	if c.spare == nil {
		c.spare = new(make([]byte, 0, 1<<class))
	}
	c.body = append(*c.spare, f.Body...)
	return c
}

func (c chunk) release() {
	if c.spare != nil {
		spares[bits.Len(uint(cap(*c.spare)-1))].Put(c.spare)
	}
}

// A reading says how to ask for a subscription and how to get items from its chunks.
type reading[T any] struct {
	headers string
	reuse   bool // no item refers to its chunk after yield returns
	items   func(c chunk, yield func(T) bool) error
}

func converted[T, U any](r reading[T], convert func(T) U) reading[U] {
	return reading[U]{r.headers, r.reuse, func(c chunk, yield func(U) bool) error {
		return r.items(c, func(v T) bool { return yield(convert(v)) })
	}}
}

// orAbsent also asks to be told when a collection lacks the item.
func orAbsent[T any](r reading[T]) reading[Item[T]] {
	present := converted(r, func(v T) Item[T] { return Item[T]{v, true} })
	headers := r.headers + encodeHeader(absentHeader, "1")
	return reading[Item[T]]{headers, r.reuse, func(c chunk, yield func(Item[T]) bool) error {
		if c.absent {
			yield(Item[T]{})
			return nil
		}
		return present.items(c, yield)
	}}
}

// asJSON reads items without decoding them.
func asJSON() reading[[]byte] {
	return reading[[]byte]{items: func(c chunk, yield func([]byte) bool) error {
		more := true
		complete := wire.Elements(c.body, func(item []byte) bool {
			more = yield(item)
			return more
		})
		if !complete && more {
			return errMalformedChunk()
		}
		return nil
	}}
}

func errMalformedChunk() error {
	return &Error{Kind: Fault, Code: CodeBadAnswer, Message: "the server sent a malformed chunk"}
}

// unencoded asks by header for a stream's items as they are, which only a Go server grants.
func unencoded[T any](header string, reuse bool, convert func([]byte) T) reading[T] {
	return reading[T]{encodeHeader(header, "1"), reuse, func(c chunk, yield func(T) bool) error {
		if c.sizes == nil {
			return decodeChunk(c, yield)
		}
		for _, n := range c.sizes {
			if !yield(convert(c.body[:n:n])) {
				break
			}
			c.body = c.body[n:]
		}
		return nil
	}}
}

func asBytes(reuse bool) reading[[]byte] {
	return unencoded(bytesHeader, reuse, func(b []byte) []byte { return b })
}

func asText() reading[string] {
	return unencoded(textHeader, true, func(b []byte) string {
		if !utf8.Valid(b) {
			return string(bytes.Runes(b)) // each bad byte becomes U+FFFD, as in JSON
		}
		return string(b)
	})
}

// streamed is the quickest way to read a stream of T.
func streamed[T any](reuse bool) reading[T] {
	switch any((*T)(nil)).(type) {
	case *[]byte:
		return any(asBytes(reuse)).(reading[T])
	case *string:
		return any(asText()).(reading[T])
	}
	return decoded[T]()
}

func decoded[T any]() reading[T] { return reading[T]{reuse: true, items: decodeChunk[T]} }

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// decodeChunk sets up one decoder for all items, which for small ones is half the work.
func decodeChunk[T any](c chunk, yield func(T) bool) error {
	dec := decoders.Get().(*jsontext.Decoder)
	dec.Reset(bytes.NewBuffer(c.body), valueOptions)
	open, err := dec.ReadToken()
	if err != nil || open.Kind() != '[' {
		return errMalformedChunk()
	}
	var v, zero T
	for dec.PeekKind() != ']' {
		v = zero
		if err := json.UnmarshalDecode(dec, &v); err != nil {
			return badAnswer(err)
		}
		if !yield(v) {
			break
		}
	}
	decoders.Put(dec) // not deferred: one that panicked cannot be reset
	return nil
}

// An itemEncoder is set up once for many items, for the same reason.
type itemEncoder[T any] struct {
	enc  *jsontext.Encoder
	item T
	line []byte
}

func (e *itemEncoder[T]) Write(p []byte) (int, error) {
	e.line = append(e.line, p...)
	return len(p), nil
}

// sender returns the send function of a stream of T.
func sender[T any](ctx context.Context, r *request) func(T) error {
	if r.raw {
		if send, ok := any(func(b []byte) error { return r.send(ctx, b) }).(func(T) error); ok {
			return send
		}
		return any(func(s string) error { return r.send(ctx, []byte(s)) }).(func(T) error)
	}
	if r.member.out.void() {
		return func(T) error { return r.send(ctx, []byte(null)) }
	}
	encoders := &r.member.out.encoders
	return func(v T) error {
		e, _ := encoders.Get().(*itemEncoder[T])
		if e == nil {
			e = new(itemEncoder[T])
			e.enc = jsontext.NewEncoder(e, valueOptions)
		}
		e.item, e.line = v, e.line[:0]
		if err := json.MarshalEncode(e.enc, &e.item); err != nil {
			return err // and e, which stopped inside a value, is dropped
		}
		var zero T
		e.item = zero
		defer encoders.Put(e)
		return r.send(ctx, e.line[:len(e.line)-len("\n")])
	}
}
