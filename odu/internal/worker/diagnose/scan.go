package diagnose

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/odu-ci/odu/odu/internal/store/logfile"
	"github.com/odu-ci/odu/odu/internal/sys/literal"
)

const (
	// maxHeads is how many reports of one kind are read. Later ones are only counted.
	maxHeads = 100
	// maxCounted ends the scan: by then the first failures are known.
	maxCounted = 10_000
	// maxCrashes and crashReach say which stack traces are near enough to the end.
	maxCrashes = 3
	crashReach = 64 << 10
)

// A head is a line that a recogniser's head pattern matched.
type head struct {
	by     *recogniser
	at     logfile.Position
	source source
	finding
}

// A scan is the one pass over a log that collects heads.
type scan struct {
	all    []*recogniser
	places *placer
	heads  []*head
	counts map[*recogniser]int
	sure   int
	wanted []*recogniser // by the current line
}

func recognise(ctx context.Context, path string, places *placer) (findings, error) {
	s := &scan{all: recognisers(), places: places, counts: map[*recogniser]int{}}
	var needles []string
	for _, r := range s.all {
		needles = append(needles, r.needles...)
	}
	set := literal.New(needles, false)
	var scratch []byte
	var size int64
	for block, err := range logfile.Blocks(ctx, path, logfile.Position{}) {
		if err != nil {
			return findings{}, err
		}
		if s.sure >= maxCounted {
			break
		}
		size = block.Offset + int64(len(block.Data))
		text := logfile.StripEscapes(&scratch, block.Data)
		for needle, place := -1, -1; len(text) > 0; {
			if needle < 0 {
				if needle, _ = set.Index(text); needle < 0 {
					needle = len(text)
				}
			}
			if place < 0 {
				place = indexPlace(text)
			}
			if min(needle, place) == len(text) {
				break
			}
			var raw []byte
			var end int
			block, raw, end = block.Take(text, min(needle, place))
			s.line(logfile.LastFrame(raw), block.Start, needle < end, place < end)
			block, text, needle, place = block.Next(), text[end:], needle-end, place-end
		}
	}
	return s.read(path, size)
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
	text := string(frame[:min(len(frame), maxLine)])
	hasPlace = hasPlace && !aside(text)
	s.wanted = s.wanted[:0]
	for _, r := range s.all {
		if r.rank > sure && s.sure >= maxHeads || r.rank == likely && s.counts[r] >= maxCounted {
			continue
		}
		if r.needles == nil && hasPlace ||
			hasNeedle && slices.ContainsFunc(r.needles, func(needle string) bool { return strings.Contains(text, needle) }) {
			s.wanted = append(s.wanted, r)
		}
	}
	if len(s.wanted) == 0 && !strings.Contains(text, goPackageNeedle) {
		return
	}
	if from, rest := splitPrefix(text); from == "" || !s.offer(rest, from, at) {
		s.offer(text, "", at)
	}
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
			s.collect(r, m, from, at)
		}
	}
	return taken
}

func (s *scan) collect(r *recogniser, m []string, from source, at logfile.Position) {
	h := &head{by: r, at: at, source: from, finding: finding{rank: r.rank, hint: from.folder()}}
	for i, group := range r.head().SubexpNames() {
		switch {
		case m[i] == "":
		case group == "name":
			h.Name = m[i]
		case group == "file":
			h.File = m[i]
		case group == "line":
			h.Line, _ = strconv.Atoi(m[i])
		}
	}
	// Words before a file's name are more likely a command that just echoes.
	if r.rank == likely || strings.ContainsAny(h.File, ` "'`) && !strings.HasPrefix(h.File, "/") {
		if _, known := s.places.place(h.File, h.hint); !known {
			return
		}
	}
	// A head without a name is only a guess until its lines have been read.
	if s.counts[r]++; r.rank == sure && h.Name != "" {
		s.sure++
	}
	if s.counts[r] > maxHeads {
		if r.rank != crash && h.Name != "" {
			return
		}
		// Guesses and stack traces give way to later ones, but for the first half.
		seen := 0
		i := slices.IndexFunc(s.heads, func(old *head) bool {
			if old.by == r {
				seen++
			}
			return seen > maxHeads/2
		})
		s.heads = slices.Delete(s.heads, i, i+1)
		s.counts[r]--
	}
	s.heads = append(s.heads, h)
}

// read turns the heads of the surest rank that has any report into findings.
func (s *scan) read(path string, size int64) (found findings, err error) {
	w := &window{path: path, places: s.places}
	for rank := sure; rank <= likely && found.total == 0; rank++ {
		var reports []*finding
		readUpTo := map[source]int64{}
		accepted := map[*recogniser]bool{}
		for _, h := range s.heads {
			if h.rank != rank || h.at.Line <= readUpTo[h.source] || rank == crash && size-h.at.Offset > crashReach {
				continue
			}
			if err := w.centre(h.at, h.source); err != nil {
				return findings{}, err
			}
			if accepted[h.by] = h.by.read(w, &h.finding); accepted[h.by] {
				w.breakTie(&h.finding)
				reports = append(reports, &h.finding)
				readUpTo[h.source] = h.through
			}
		}
		if rank == crash {
			reports = reports[max(0, len(reports)-maxCrashes):]
		}
		for _, f := range reports {
			found.add(f, s.places)
		}
		for r, ok := range accepted {
			if ok {
				found.total += max(0, s.counts[r]-maxHeads)
			}
		}
	}
	return found, nil
}
