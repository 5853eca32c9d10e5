package past

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/store/run"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

const (
	// runsOfContent is how many of a content's newest runs are looked at.
	runsOfContent = 20
	// runsOfBases ends the search for an earlier commit at which a node has a result.
	runsOfBases = 40
	// A failure's history has to fit in an answer beside its excerpt.
	maxListed = 10
	maxPath   = 200
)

// A Case is one run whose failures are to be explained. It is for one goroutine.
type Case struct {
	Reader   *Reader
	Env      environ.Env
	Manifest *run.Manifest
	// Own is the run itself, which may be live.
	Own Digest
	// Inputs gives what a failed attempt and its prerequisites read, if all of them were watched.
	Inputs func(f api.Failure) []api.NodeInput
}

// witness is a run that may have a result for a node.
type witness struct {
	*api.Row
	Digest
}

// History says whose a failure is. A fault of the machinery is nobody's, and has none.
func (c Case) History(ctx context.Context, f api.Failure) *api.FailureHistory {
	if f.Status != api.Failed {
		return nil
	}
	recipe := f.Node
	if own := c.Own[f.Node]; own != nil { // else it is from an earlier run of a retry
		recipe = own.recipe
	}
	if flaky := c.flaky(f.Node); flaky != nil {
		return flaky
	}
	ctx = context.WithoutCancel(ctx) // what git says is kept for other callers
	m := c.Manifest
	bases := c.Reader.bases.get(m.ID, func() []string { return c.Reader.Git.Bases(ctx, c.Env, m) })
	looked := 0
	for _, base := range bases {
		witnesses := c.witnesses(base)
		h := c.compare(signatureOf(f), recipe, witnesses)
		if h == nil {
			h = c.compareWithoutArguments(signatureOf(f), recipe, witnesses)
		}
		if h != nil {
			h.Base = base
			if h.Kind == api.HistoryNew {
				c.addChanges(ctx, h, f)
			}
			return h
		}
		looked += len(witnesses)
		if looked >= runsOfBases {
			break
		}
	}
	return c.unknown(bases)
}

// witnesses gives the other runs of a content, newest first.
func (c Case) witnesses(content string) []witness {
	rows := c.Reader.OfContent(content, c.Manifest.Folder, runsOfContent)
	rows = slices.DeleteFunc(rows, func(row *api.Row) bool {
		// A recipe may well fail only for want of its dependencies.
		return row.RunID == c.Manifest.ID || row.Scope.NoDeps != c.Manifest.Scope.NoDeps
	})
	witnesses := make([]witness, len(rows))
	for i, digest := range c.Reader.digestAll(rows) {
		witnesses[i] = witness{rows[i], digest}
	}
	return witnesses
}

func (w witness) shows(kind api.HistoryKind) *api.FailureHistory {
	return &api.FailureHistory{Kind: kind, RunID: w.RunID, RunName: api.Label(w.SHA, w.Seq)}
}

// flaky is nil unless the node has also passed on the run's content.
func (c Case) flaky(node string) *api.FailureHistory {
	m := c.Manifest
	if m.Mode == api.InPlace { // its files may have been edited between any two attempts
		return nil
	}
	own := witness{&api.Row{RunID: m.ID, SHA: m.SHA, Seq: m.Seq}, c.Own}
	var h *api.FailureHistory
	var passes, failures int
	for _, w := range append([]witness{own}, c.witnesses(m.ContentSHA)...) {
		r := w.Digest[node]
		if r == nil {
			continue
		}
		if h == nil && r.passes > 0 {
			h = w.shows(api.HistoryFlaky)
		}
		passes += r.passes
		failures += r.failures
	}
	if h != nil {
		h.Passes, h.Failures = passes, failures
	}
	return h
}

// compare sets a failure beside the runs of one commit. It is nil if none of them says how the recipe does there.
func (c Case) compare(now signature, recipe string, witnesses []witness) *api.FailureHistory {
	var h *api.FailureHistory
	_, platform := api.SplitNodeID(recipe)
	for _, w := range witnesses {
		r := w.Digest[recipe]
		switch {
		case r == nil:
			// A whole run without one of the pipeline's recipes shows that the recipe itself is new.
			if h == nil && !c.Manifest.Beyond && w.FullScope && w.hasRecipesOn(platform) {
				h = w.shows(api.HistoryNew)
			}
		case len(r.signatures) > 0:
			if now.isAmong(r.signatures) {
				return w.shows(api.HistoryKnown)
			}
			known, fresh := now.sortTests(r.signatures)
			if h == nil || len(known) > len(h.KnownTests) {
				h = w.shows(api.HistoryNew)
				h.KnownTests, h.NewTests = known, fresh
			}
		case r.passes > 0 && h == nil:
			h = w.shows(api.HistoryNew)
		}
	}
	return h
}

// compareWithoutArguments is compare for a recipe that was given arguments, beside its runs without any.
// A failure that names no test may be due to the arguments, so it is never called new.
func (c Case) compareWithoutArguments(now signature, recipe string, witnesses []witness) *api.FailureHistory {
	scope := c.Manifest.Scope
	if len(scope.Args) == 0 || len(scope.Selectors) != 1 {
		return nil
	}
	call, platform := api.SplitNodeID(recipe)
	name, _, _ := strings.Cut(call, "(")
	selected, _ := api.SplitNodeID(scope.Selectors[0])
	if !strings.HasSuffix("::"+name, "::"+selected) {
		return nil
	}
	h := c.compare(now, name+"@"+platform, witnesses)
	if h != nil && h.Kind == api.HistoryNew && len(now.tests) == 0 {
		return nil
	}
	return h
}

func (d Digest) hasRecipesOn(platform string) bool {
	for id, r := range d {
		if r.kind == api.RecipeNode && strings.HasSuffix(id, "@"+platform) {
			return true
		}
	}
	return false
}

// isAmong reports whether earlier failures had all the same tests or, if this one names none, the same cause.
func (s signature) isAmong(earlier []signature) bool {
	if len(s.tests) == 0 {
		return slices.ContainsFunc(earlier, func(e signature) bool { return e.cause == s.cause })
	}
	total := 0
	for _, e := range earlier {
		total += e.total
	}
	// Only the first tests are named, so it takes the count to show that no later one is new.
	_, fresh := s.sortTests(earlier)
	return len(fresh) == 0 && s.total <= total
}

// sortTests names the first tests that failed earlier too, and the first that did not.
func (s signature) sortTests(earlier []signature) (known, fresh []string) {
	failed := map[test]bool{}
	for _, e := range earlier {
		for _, t := range e.tests {
			failed[t.steady()] = true
		}
	}
	for _, t := range s.tests {
		if failed[t.steady()] {
			known = append(known, t.name)
		} else {
			fresh = append(fresh, t.name)
		}
	}
	return known[:min(len(known), maxListed)], fresh[:min(len(fresh), maxListed)]
}

// addChanges lists the files that changed since the base. If its inputs are known, they are only those among them.
func (c Case) addChanges(ctx context.Context, h *api.FailureHistory, f api.Failure) {
	m := c.Manifest
	changes := c.Reader.changes.get(m.ID+h.Base, func() []Change {
		return c.Reader.Git.ChangedSince(ctx, c.Env, m, h.Base)
	})
	inputs := map[api.NodeInput]bool{}
	for _, input := range c.Inputs(f) {
		inputs[api.NodeInput{Kind: input.Kind, Name: path.Clean(input.Name)}] = true
	}
	for _, change := range changes {
		if len(inputs) > 0 && !isInput(change, inputs) {
			continue
		}
		h.ChangedTotal++
		if len(h.Changed) < maxListed {
			h.Changed = append(h.Changed, fmt.Sprintf("%.*s", maxPath, strings.ToValidUTF8(change.Path, "?")))
		}
	}
}

func isInput(change Change, inputs map[api.NodeInput]bool) bool {
	has := func(kind api.InputKind, name string) bool { return inputs[api.NodeInput{Kind: kind, Name: name}] }
	file := change.Path
	if has(api.InputFile, file) || has(api.InputProgram, file) || has(api.InputAbsent, file) {
		return true
	}
	// Nothing can have read a removed file, but a recipe may have missed it, or the folder that it was in.
	for dir := file; change.Removed && dir != "."; {
		dir = path.Dir(dir)
		if has(api.InputListing, dir) || has(api.InputAbsent, dir) {
			return true
		}
	}
	return has(api.InputMany, api.InputFolder(file))
}

func (c Case) unknown(bases []string) *api.FailureHistory {
	h := &api.FailureHistory{Kind: api.HistoryUnknown}
	if len(bases) == 0 { // the first commit has none
		return h
	}
	h.Base = bases[0]
	h.Suggestion = []string{"odu", "run", "--ref", api.ShortSHA(h.Base)}
	scope := c.Manifest.Scope
	if !c.Manifest.Beyond && !scope.NoDeps { // a full run answers it
		return h
	}
	if scope.NoDeps {
		h.Suggestion = append(h.Suggestion, "--no-deps")
	}
	if c.Manifest.Beyond && len(scope.Selectors) == 0 {
		h.Suggestion = append(h.Suggestion, "--root", scope.Root)
	}
	h.Suggestion = append(h.Suggestion, api.SelectionWords(scope.Selectors, scope.Args)...)
	return h
}
