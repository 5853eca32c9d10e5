package diagnose

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/internal/store/logfile"
)

const (
	// maxHeads is how many reports of one kind are read. Later ones are only counted.
	maxHeads = 100
	// maxCounted ends the search: by then the first failures are known.
	maxCounted = 10_000
)

// A head is a line that a recogniser's head pattern matched.
type head struct {
	by     *recogniser
	at     logfile.Position
	source source
	finding
}

// A scan is the one pass over a log, which collects heads.
type scan struct {
	path     string
	places   *placer
	size     int64
	lastLine int64

	heads     []*head
	counts    map[*recogniser]int
	sureCount int

	index  *needleIndex
	wanted []*recogniser // those that may want the current line
}

func scanLog(ctx context.Context, path string, places *placer) (*scan, error) {
	s := &scan{path: path, places: places, counts: map[*recogniser]int{}, index: needles()}
	var scratch []byte
	var last logfile.Block
	for block, err := range logfile.Blocks(ctx, path, logfile.Position{}) {
		if err != nil {
			return nil, err
		}
		last = block
		if s.sureCount < maxCounted {
			s.block(block, logfile.StripEscapes(&scratch, block.Data))
		}
	}
	newline := []byte("\n")
	s.size = last.Offset + int64(len(last.Data))
	s.lastLine = last.Start.Line + int64(bytes.Count(bytes.TrimSuffix(last.Data, newline), newline))
	return s, nil
}

// block visits each line of text that has a needle or a place. Text is the
// block's data without escapes.
func (s *scan) block(block logfile.Block, text []byte) {
	needle, place := -1, -1 // the next of each; negative once the scan has passed it
	for len(text) > 0 {
		if needle < 0 {
			needle = s.index.first(text)
		}
		if place < 0 {
			place = indexPlace(text)
		}
		next := min(needle, place)
		if next == len(text) {
			return
		}
		rest, raw, end := block.Take(text, next)
		s.line(logfile.LastFrame(raw), rest.Start, needle < end, place < end)
		block, text = rest.Next(), text[end:]
		needle, place = needle-end, place-end
	}
}

// indexPlace returns the index of the first colon in text like that of
// "name.ext:12:3", or len(text).
func indexPlace(text []byte) int {
	digit := func(i int) bool { return i < len(text) && text[i]-'0' < 10 }
	for i := 1; i < len(text); i++ {
		n := bytes.IndexByte(text[i:], ':')
		if n < 0 {
			break
		}
		i += n
		// A time of day has a digit before the colon.
		if !digit(i+1) || digit(i-1) {
			continue
		}
		end := i + 1
		for digit(end) {
			end++
		}
		if digit(end+1) && text[end] == ':' {
			return i
		}
	}
	return len(text)
}

// line offers a line to the recognisers that may want it: without its prefix,
// and then as it is, since a report's own start can look like a prefix.
func (s *scan) line(frame []byte, at logfile.Position, hasNeedle, hasPlace bool) {
	frame = frame[:min(len(frame), maxLine)]
	text := strings.TrimRight(string(frame), " ")
	s.wanted = s.index.interested(s.wanted[:0], frame, hasNeedle, hasPlace && !isWarning(text))
	s.wanted = slices.DeleteFunc(s.wanted, s.hasEnough)
	if len(s.wanted) == 0 && !strings.Contains(text, goPackageNeedle) {
		return
	}
	from, rest := splitPrefix(text)
	if from != "" && s.offer(rest, from, at) {
		return
	}
	s.offer(text, "", at)
}

// hasEnough reports whether more heads of r could no longer change the answer.
func (s *scan) hasEnough(r *recogniser) bool {
	return r.rank > sure && s.sureCount >= maxHeads || r.rank == likely && s.counts[r] >= maxCounted
}

func (s *scan) offer(text string, from source, at logfile.Position) (taken bool) {
	if name, ok := failedGoPackage(text); ok {
		for _, h := range s.heads {
			if h.source == from && h.hint == from.folder() {
				h.hint = name
			}
		}
		taken = true
	}
	for _, r := range s.wanted {
		if m := r.head.match(text); m != nil {
			taken = true
			h := &head{by: r, at: at, source: from, finding: finding{rank: r.rank, hint: from.folder()}}
			h.fill(r.head, m)
			s.collect(h)
		}
	}
	return taken
}

func (s *scan) collect(h *head) {
	r := h.by
	// Words before a file's name are more likely a command that just echoes.
	wordy := strings.ContainsAny(h.File, ` "'`) && !strings.HasPrefix(h.File, "/")
	if (r.rank == likely || wordy) && !s.places.knows(h.File) {
		return
	}
	s.counts[r]++
	// A head without a name is only a guess until its lines have been read.
	if r.rank == sure && h.Name != "" {
		s.sureCount++
	}
	if s.counts[r] > maxHeads {
		if r.rank != crash && h.Name != "" {
			return
		}
		s.dropMiddleHead(r)
	}
	s.heads = append(s.heads, h)
}

// dropMiddleHead makes room for a later guess or stack trace. The first half of
// r's heads always stays.
func (s *scan) dropMiddleHead(r *recogniser) {
	seen := 0
	for i, h := range s.heads {
		if h.by != r {
			continue
		}
		seen++
		if seen > maxHeads/2 {
			s.heads = slices.Delete(s.heads, i, i+1)
			s.counts[r]--
			return
		}
	}
}
