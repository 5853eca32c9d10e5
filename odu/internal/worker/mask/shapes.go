package mask

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"sync"

	"github.com/odu-ci/odu/odu/internal/sys/literal"
)

// A shape is a kind of token that is known by its look: a prefix, and then from min to max characters of body.
type shape struct {
	prefix   string
	body     string
	min, max int
}

const (
	digits       = "0123456789"
	capitals     = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alphanumeric = digits + capitals + "abcdefghijklmnopqrstuvwxyz"
	// maxToken bounds how much of a token is held back, in bytes.
	maxToken = 4 << 10
	// Each token has at least minRun letters and digits in a row, which start at most maxLead bytes into it.
	minRun  = 20
	maxLead = 64
)

// pemHeader starts a block, which is secret if its label says so.
var pemHeader = shape{"-----BEGIN ", capitals + digits + " ", 0, 64}

var shapes = []shape{
	{"ghp_", alphanumeric, 36, maxToken},
	{"gho_", alphanumeric, 36, maxToken},
	{"ghu_", alphanumeric, 36, maxToken},
	{"ghr_", alphanumeric, 36, maxToken},
	{"ghs_", alphanumeric + "_.-", 36, maxToken},
	{"github_pat_", alphanumeric + "_", 36, maxToken},
	{"npm_", alphanumeric, 36, maxToken},
	{"AKIA", capitals + digits, 16, 16},
	{"ASIA", capitals + digits, 16, 16},
	{"xoxa-", alphanumeric + "-", 20, maxToken},
	{"xoxb-", alphanumeric + "-", 20, maxToken},
	{"xoxe-", alphanumeric + "-", 20, maxToken},
	{"xoxp-", alphanumeric + "-", 20, maxToken},
	{"xoxr-", alphanumeric + "-", 20, maxToken},
	{"xoxs-", alphanumeric + "-", 20, maxToken},
	{"xapp-", alphanumeric + "-", 20, maxToken},
	{"hooks.slack.com/services/", alphanumeric + "/", 30, maxToken},
	pemHeader,
}

// A shapeIndex finds where tokens may start.
type shapeIndex struct {
	alphanumeric [256]bool
	starting     [256][]shape // by the prefix's first byte
	pemHeader    *literal.Set
}

var index = sync.OnceValue(func() *shapeIndex {
	x := &shapeIndex{pemHeader: literal.New([]string{pemHeader.prefix}, false)}
	for _, c := range []byte(alphanumeric) {
		x.alphanumeric[c] = true
	}
	for _, s := range shapes {
		x.starting[s.prefix[0]] = append(x.starting[s.prefix[0]], s)
	}
	return x
})

// A candidate is a place where a shape's prefix stands.
type candidate struct {
	start int
	shape
}

// candidates lists, in order, the places where a token may start. Looking for each prefix
// everywhere would double a large log's time, so it looks only around long runs, which are rare.
func candidates(data []byte) (found []candidate) {
	x := index()
	for start, end := x.nextRun(data, 0); start >= 0; start, end = x.nextRun(data, end) {
		if lead := data[max(0, start-maxLead):start]; mayHoldPrefix(lead) {
			found = x.prefixes(found, data, start-len(lead), start)
		}
		found = x.prefixes(found, data, end-minRun, end-minRun+1) // AWS's prefix is part of the run
	}
	// A token that the data cuts short may not have come to its run.
	found = x.prefixes(found, data, max(0, len(data)-maxLead-minRun), len(data))
	for from := 0; ; {
		start, end := x.pemHeader.Index(data[from:])
		if start < 0 {
			break
		}
		found = append(found, candidate{from + start, pemHeader})
		from += end
	}
	slices.SortFunc(found, func(a, b candidate) int { return a.start - b.start })
	return slices.Compact(found)
}

// mayHoldPrefix rules out what comes before most runs, such as hashes and base64.
func mayHoldPrefix(lead []byte) bool {
	if len(lead) == 0 {
		return false
	}
	last := lead[len(lead)-1]
	if last == '/' {
		return bytes.Contains(lead, []byte("slack"))
	}
	return strings.IndexByte("_-[;", last) >= 0 // the last two are inside a colour code
}

// prefixes appends those that start from one index of data up to another.
func (x *shapeIndex) prefixes(found []candidate, data []byte, from, to int) []candidate {
	for i := from; i < to; i++ {
		for _, s := range x.starting[data[i]] {
			if bytes.HasPrefix(data[i:], []byte(s.prefix)) {
				found = append(found, candidate{i, s})
			}
		}
	}
	return found
}

// A run of minRun bytes covers one of the windows of this size that lie a stride apart.
const (
	window = 12
	stride = minRun - window + 1
)

// nextRun finds at least minRun letters and digits in a row, or gives -1.
func (x *shapeIndex) nextRun(data []byte, from int) (start, end int) {
	for at := nextWindow(data, from); at >= 0; at = nextWindow(data, at+stride) {
		middle := at + window/2
		for start = middle; start > 0 && x.alphanumeric[data[start-1]]; {
			start--
		}
		for end = middle; end < len(data) && x.alphanumeric[data[end]]; {
			end++
		}
		if end-start >= minRun {
			return start, end
		}
	}
	return -1, -1
}

// nextWindow passes over the windows that have a space, a control character, one of the commonest
// punctuation marks or a byte that is not ASCII, as nearly all do. It gives -1 at the end.
func nextWindow(data []byte, at int) int {
	const everyByte = 0x0101010101010101
	for ; at+window <= len(data); at += stride {
		w := data[at : at+window : at+window]
		head, tail := binary.LittleEndian.Uint64(w), binary.LittleEndian.Uint64(w[window-8:])
		// Subtracting '0' sets the high bit of a byte that is below it.
		if (head|tail|(head-'0'*everyByte)|(tail-'0'*everyByte))&(0x80*everyByte) == 0 {
			return at
		}
	}
	return -1
}

// unfinishedPrefix is how many of data's last bytes could be the start of a prefix.
func unfinishedPrefix(data []byte) int {
	for i := max(0, len(data)-maxLead); i < len(data); i++ {
		for _, s := range index().starting[data[i]] {
			if strings.HasPrefix(s.prefix, string(data[i:])) {
				return len(data) - i
			}
		}
	}
	return 0
}
