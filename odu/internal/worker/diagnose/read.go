package diagnose

import "slices"

const (
	// maxCrashes and crashReach say which stack traces are near enough to the end.
	maxCrashes = 3
	crashReach = 64 << 10
)

// findings reads the heads of the surest rank that has any report.
func (s *scan) findings() (*findings, error) {
	w := &window{path: s.path, places: s.places}
	for rank := sure; rank < mentioned; rank++ {
		found, err := s.readRank(w, rank)
		if err != nil || found.total > 0 {
			return found, err
		}
	}
	return s.readMentions(w)
}

func (s *scan) readRank(w *window, rank rank) (*findings, error) {
	var reports []*finding
	readUpTo := map[source]int64{}
	lastAccepted := map[*recogniser]bool{}
	for _, h := range s.heads {
		tooEarly := rank == crash && s.size-h.at.Offset > crashReach
		if h.rank != rank || h.at.Line <= readUpTo[h.source] || tooEarly {
			continue
		}
		if err := w.centre(h.at, h.source); err != nil {
			return nil, err
		}
		read := h.read(w)
		lastAccepted[h.by] = len(read) > 0
		for _, f := range read {
			readUpTo[h.source] = max(readUpTo[h.source], f.through)
		}
		reports = append(reports, read...)
	}
	for i, f := range slices.Backward(reports) {
		for ; i+1 < len(reports) && reports[i+1].through <= f.listedAfter; i++ {
			reports[i], reports[i+1] = reports[i+1], f
		}
	}
	if rank == crash {
		reports = latestFirst(reports[max(0, len(reports)-maxCrashes):])
	}
	found := &findings{}
	for _, f := range reports {
		found.add(f, s.places)
	}
	for r, accepted := range lastAccepted {
		if accepted {
			found.total += max(0, s.counts[r]-maxHeads)
		}
	}
	return found, nil
}

// read gives the reports under a head, which is line 0 of w: its own, or those of its list.
func (h *head) read(w *window) []*finding {
	r := h.by
	if r.item == nil {
		w.starts = r.head
		if !r.read(w, &h.finding) {
			return nil
		}
		w.settle(&h.finding)
		return []*finding{&h.finding}
	}
	// Only blank lines, or a rule, stand between a title and an item, or between items.
	const longestGap = 4
	var reports []*finding
	w.starts = r.item
	for skipped := 0; skipped < longestGap && w.has(1); skipped++ {
		w.head++
		m := r.item.match(w.text(0))
		if m == nil {
			continue
		}
		f := &finding{rank: r.rank, hint: h.hint}
		f.fill(r.item, m)
		if !r.read(w, f) {
			break
		}
		if len(reports) < maxHeads {
			w.settle(f)
		}
		reports = append(reports, f)
		for w.has(1) && w.number(1) <= f.through {
			w.head++
		}
		skipped = -1
	}
	return reports
}

// latestFirst orders stack traces so that the one that ended the program leads.
// A trace that only wraps the one before it stays behind that.
func latestFirst(traces []*finding) []*finding {
	var ordered []*finding
	next := 0
	for _, f := range traces {
		if !f.wraps {
			next = 0
		}
		ordered = slices.Insert(ordered, next, f)
		next++
	}
	return ordered
}
