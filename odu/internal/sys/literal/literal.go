// Package literal finds any of several fixed strings in one pass over a log.
// Masking, search and diagnosis all use it, since regexp reads tens of
// megabytes a second and logs reach a gigabyte.
package literal

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
)

const (
	// A gram is the few bytes of the data that are looked up at one position.
	gramSize  = 4
	tableBits = 14
	maxStride = 32
)

// A Set is a fixed list of strings. It is safe for concurrent use.
//
// Any occurrence of a string of n bytes covers one of the positions that lie
// n-3 apart, so only those are looked up, four bytes at a time. The cost
// hardly depends on the number of strings.
type Set struct {
	fold    bool
	only    []byte // set when one exact string is sought
	stride  int    // the distance between the positions that are looked up
	keep    uint32 // the bytes of a gram that count, when a string is shorter than one
	table   [1 << tableBits]uint16
	buckets [][]entry // by table value; 0 means none
}

// An entry says that text has this bucket's gram at offset at.
type entry struct {
	text []byte
	at   int
}

// New returns the set of texts, none of which may be empty. With fold, ASCII
// letters match in either case.
func New(texts []string, fold bool) *Set {
	s := &Set{fold: fold, buckets: make([][]entry, 1)}
	if len(texts) == 1 && !fold {
		s.only = []byte(texts[0])
		return s
	}
	shortest := maxStride + gramSize - 1
	for _, text := range texts {
		shortest = min(shortest, len(text))
	}
	width := min(shortest, gramSize)
	s.stride = shortest - width + 1
	s.keep = ^uint32(0) >> (8 * (gramSize - width))
	// The bit that tells cases apart is left out of every gram.
	s.keep &^= 0x20202020
	for _, text := range texts {
		b := []byte(text)
		for at := range s.stride {
			slot := &s.table[hash(shortGram(b[at:])&s.keep)]
			if *slot == 0 {
				*slot = uint16(len(s.buckets))
				s.buckets = append(s.buckets, nil)
			}
			s.buckets[*slot] = append(s.buckets[*slot], entry{b, at})
		}
	}
	for _, bucket := range s.buckets {
		slices.SortFunc(bucket, func(a, b entry) int {
			return cmp.Or(b.at-a.at, len(b.text)-len(a.text))
		})
	}
	return s
}

// Index returns the bounds of the leftmost occurrence in data, the longest of
// those that start there, or -1, -1.
func (s *Set) Index(data []byte) (start, end int) {
	if s.only != nil {
		start = index(data, s.only)
		if start < 0 {
			return -1, -1
		}
		return start, start + len(s.only)
	}
	for p := s.stride - 1; ; p += s.stride {
		p = s.skip(data, p)
		if p >= len(data) {
			return -1, -1
		}
		for _, e := range s.buckets[s.table[hash(shortGram(data[p:])&s.keep)]] {
			start, end = p-e.at, p-e.at+len(e.text)
			if end <= len(data) && s.equal(data[start:end], e.text) {
				return start, end
			}
		}
	}
}

// skip returns the next probe position that is in the table or near the end.
func (s *Set) skip(data []byte, p int) int {
	stride, keep, table := s.stride, s.keep, &s.table
	for p+gramSize <= len(data) && table[hash(binary.LittleEndian.Uint32(data[p:p+gramSize])&keep)] == 0 {
		p += stride
	}
	return p
}

func (s *Set) equal(a, b []byte) bool {
	if !s.fold {
		return bytes.Equal(a, b)
	}
	for i := range a {
		if lower(a[i]) != lower(b[i]) {
			return false
		}
	}
	return true
}

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c | 0x20
	}
	return c
}

func hash(gram uint32) uint32 { return gram * 0x9e3779b1 >> (32 - tableBits) }

func shortGram(b []byte) uint32 {
	var gram [gramSize]byte
	copy(gram[:], b)
	return binary.LittleEndian.Uint32(gram[:])
}

// index answers as bytes.Index does. That function scans for the first byte of
// text. This one scans for the byte that is rarest at the start of data: logs
// repeat themselves, so it tends to stay rare. If it does not, bytes.Index takes over.
func index(data, text []byte) int {
	const sample = 1024
	head := data[:min(len(data), sample+len(text))]
	if i := bytes.Index(head, text); i >= 0 || len(head) == len(data) {
		return i
	}
	var counts [256]int
	for _, c := range head {
		counts[c]++
	}
	rare := 0
	for i, c := range text {
		if counts[c] < counts[text[rare]] {
			rare = i
		}
	}
	from := sample
	for misses := 0; misses*16 < from && from+len(text) <= len(data); misses++ {
		i := bytes.IndexByte(data[from+rare:], text[rare])
		if i < 0 {
			return -1
		}
		if bytes.HasPrefix(data[from+i:], text) {
			return from + i
		}
		from += i + 1
	}
	if i := bytes.Index(data[from:], text); i >= 0 {
		return from + i
	}
	return -1
}
