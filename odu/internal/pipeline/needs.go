package pipeline

// Two [parallel] groups in a row have as many edges as the product of their
// sizes. Once a drawing has used spareEdges, and edgesPerLink for each call and
// dependency, every further task keeps only its first few Needs.
const (
	spareEdges   = 20_000
	edgesPerLink = 4
	fewestNeeds  = 4
)

// drawing derives each task's Needs: its own dependencies, and what comes just
// before it on the path that reaches it first. Lists hold indexes of calls.
type drawing struct {
	graph  *Graph
	run    *Scheduler // a finished run in which all passed, which knows the path to each call
	budget int        // the edges that may still be drawn

	// The answers that before, entry and end have given so far.
	befores, entries, ends map[int][]int
}

// draw fills in Needs and sorts Tasks by them, otherwise keeping the justfile's order.
func (g *Graph) draw() {
	run, _ := g.rehearse()
	d := drawing{
		graph: g, run: run, budget: spareEdges,
		befores: map[int][]int{}, entries: map[int][]int{}, ends: map[int][]int{},
	}
	for _, c := range g.Calls {
		d.budget += edgesPerLink * (1 + c.size())
	}
	taskOf := g.taskOf()
	sorted := make([]Task, 0, len(g.Tasks))
	placed, walked := make([]bool, len(g.Calls)), make([]bool, len(g.Calls))
	var place func(c int)
	place = func(c int) {
		if placed[c] || taskOf[c] < 0 {
			return
		}
		placed[c] = true
		task := g.Tasks[taskOf[c]]
		task.Needs = nil
		for _, need := range d.afford(d.before(c)) {
			place(need)
			task.Needs = append(task.Needs, g.Calls[need].ID)
		}
		sorted = append(sorted, task)
	}
	var walk func(calls []int)
	walk = func(calls []int) {
		for _, c := range calls {
			if !walked[c] {
				walked[c] = true
				walk(g.Calls[c].Before)
				place(c)
				walk(g.Calls[c].After)
			}
		}
	}
	walk([]int{0})
	g.Tasks = sorted
}

// afford cuts a list down to what the budget allows, and pays for it.
func (d *drawing) afford(list []int) []int {
	list = list[:min(len(list), max(d.budget, fewestNeeds))]
	d.budget -= len(list)
	return list
}

func (d *drawing) union(lists [][]int) []int {
	if len(lists) == 1 {
		return lists[0]
	}
	var all []int
	seen := map[int]bool{}
	for _, list := range lists {
		for _, c := range d.afford(list) {
			if !seen[c] {
				seen[c] = true
				all = append(all, c)
			}
		}
	}
	return all
}

func remember(memo map[int][]int, c int, compute func() []int) []int {
	list, known := memo[c]
	if !known {
		list = compute()
		memo[c] = list
	}
	return list
}

// after lists the last tasks of c's dependencies from first up to end, and base(c),
// which is what comes before them. That is left out if c itself started one of
// them, since that one already comes after it.
func (d *drawing) after(c, first, end int, base func(int) []int) []int {
	var lists [][]int
	started := false
	for i := first; i < end; i++ {
		lists = append(lists, d.end(d.graph.Calls[c].child(i)))
		started = started || d.starts(c, i)
	}
	if !started {
		lists = append(lists, base(c))
	}
	return d.union(lists)
}

// starts reports whether c is the first to reach its ith dependency.
func (d *drawing) starts(c, i int) bool {
	return d.run.calls[d.graph.Calls[c].child(i)].via == edge{c, i}
}

// entry lists the tasks that finish just before c is reached.
func (d *drawing) entry(c int) []int {
	return remember(d.entries, c, func() []int {
		if c == 0 {
			return nil
		}
		via := d.run.calls[c].via
		parent := d.graph.Calls[via.call]
		groupStart, base := 0, d.entry
		if via.index >= len(parent.Before) { // c comes after "&&"
			groupStart, base = len(parent.Before), d.body
		}
		if parent.Parallel {
			return base(via.call)
		}
		// Go back to the last sibling that the parent started itself: all earlier ones come before that.
		first := via.index
		for first > groupStart {
			first--
			if d.starts(via.call, first) {
				break
			}
		}
		return d.after(via.call, first, via.index, base)
	})
}

// before lists the tasks that finish just before c's body.
func (d *drawing) before(c int) []int {
	return remember(d.befores, c, func() []int { return d.after(c, 0, len(d.graph.Calls[c].Before), d.entry) })
}

// body stands for c's body: c, or what comes before it when it has none.
func (d *drawing) body(c int) []int {
	if d.run.calls[c].hasTask {
		return []int{c}
	}
	return d.before(c)
}

// end lists the tasks that finish just before c is complete.
func (d *drawing) end(c int) []int {
	return remember(d.ends, c, func() []int {
		call := d.graph.Calls[c]
		return d.after(c, len(call.Before), call.size(), d.body)
	})
}
