package reuse

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/worker/mask"
	"github.com/odu-ci/odu/odu/internal/worker/reuse/footprint"
	"github.com/odu-ci/odu/odu/internal/worker/reuse/records"
)

const (
	// namedInSentence is how many things a sentence names before it counts the rest.
	namedInSentence = 3
	// mostListed bounds the changes, and the tracked files, that an explanation lists one by one.
	mostListed = 5000
	// mostInFolder is how many other inputs of one folder it lists, before it only counts them.
	mostInFolder = 12

	neverPassed = "No earlier pass of it is recorded."
)

// changes are the phrases for what differs from a pass.
type changes struct {
	listed []string
	total  int
}

func gather(phrases iter.Seq[string]) changes {
	var c changes
	seen := map[string]bool{} // a listing and a look in vain may tell of the same file
	for phrase := range phrases {
		if !seen[phrase] {
			seen[phrase] = true
			c.total++
			if len(c.listed) < mostListed {
				c.listed = append(c.listed, phrase)
			}
		}
	}
	return c
}

func (c changes) sentence(hasPassed bool) string {
	switch {
	case !hasPassed:
		return neverPassed
	case c.total == 0:
		return "Its inputs were changing while Odu compared them."
	}
	return sentence(some(c.listed, c.total, "change"))
}

// some joins the first few of total phrases, and counts the rest.
func some(phrases []string, total int, noun string) string {
	shown := phrases[:min(len(phrases), namedInSentence)]
	switch more := total - len(shown); more {
	case 0:
		return strings.Join(shown, ", ")
	case 1:
		return fmt.Sprintf("%s, and 1 more %s", strings.Join(shown, ", "), noun)
	default:
		return fmt.Sprintf("%s, and %d more %ss", strings.Join(shown, ", "), more, noun)
	}
}

// sentence leaves the first letter alone where it may be a path's.
func sentence(phrase string) string {
	for _, start := range []string{"the ", "its ", "an ", "other ", "something "} {
		if strings.HasPrefix(phrase, start) {
			phrase = strings.ToUpper(phrase[:1]) + phrase[1:]
		}
	}
	return phrase + "."
}

func (a *Attempt) describe(d footprint.Difference) string {
	// Its text is an input under this name too, and a change is told once.
	if d.Name == a.lane.config.Justfile {
		return "the justfile " + d.How
	}
	switch d.Role {
	case footprint.Program:
		return "the program " + d.Name + " " + d.How
	case footprint.Left:
		return "its output " + d.Name + " " + d.How
	case footprint.Read, footprint.Listing, footprint.OwnFolder, footprint.Found:
	}
	return d.Name + " " + d.How
}

// grounds gives an api.Grounds as JSON, without decoding the summary that a record holds.
func (a *Attempt) grounds(summary string) []byte {
	changed := make([]string, len(a.changes.listed))
	for i, phrase := range a.changes.listed {
		changed[i] = a.hideSecrets(phrase)
	}
	text, _ := json.Marshal(changed, jsontext.AllowInvalidUTF8(true)) // strings always encode
	return fmt.Appendf(nil, `{"changed":%s,"changedTotal":%d,"inputs":%s}`, text, a.changes.total, summary)
}

func (a *Attempt) hideSecrets(text string) string {
	if slices.ContainsFunc(a.node.Secrets, func(secret string) bool { return strings.Contains(text, secret) }) {
		return mask.String(text, a.node.Secrets)
	}
	return text
}

// summarize lists a record's inputs for people, as JSON: tracked files one by one, and crowded folders by their size.
func (a *Attempt) summarize(r *records.Record) string {
	tracked := a.lane.site.Tracked
	var listed []api.NodeInput
	groups := map[string][]api.NodeInput{}
	counts := map[string]int{}
	seen := map[api.NodeInput]bool{} // a file that it was seen to read is also part of the whole tree
	for _, input := range r.Inputs {
		item := api.NodeInput{Kind: kindOf(input), Name: input.Name}
		switch {
		case item.Kind == "" || seen[item]:
		case item.Kind == api.InputProgram || tracked(input.Name) && len(listed) < mostListed:
			listed = append(listed, item)
			seen[item] = true
		default:
			folder := api.InputFolder(input.Name)
			counts[folder]++
			if counts[folder] <= mostInFolder {
				groups[folder] = append(groups[folder], item)
			}
		}
	}
	for folder, items := range groups {
		if counts[folder] > mostInFolder {
			items = []api.NodeInput{{Kind: api.InputMany, Name: folder, Count: counts[folder]}}
		}
		listed = append(listed, items...)
	}
	for i := range listed {
		listed[i].Name = a.hideSecrets(listed[i].Name)
	}
	slices.SortFunc(listed, func(x, y api.NodeInput) int {
		return cmp.Or(footprint.TreeFirst(x.Name, y.Name), cmp.Compare(x.Name, y.Name), cmp.Compare(x.Kind, y.Kind))
	})
	values := maps.Clone(r.Values)
	maps.Copy(values, r.Extras)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if variable, ok := strings.CutPrefix(name, variablePrefix); ok {
			listed = append(listed, api.NodeInput{Kind: api.InputVariable, Name: variable})
		} else {
			listed = append(listed, api.NodeInput{Kind: api.InputValue, Name: name})
		}
	}
	text, _ := json.Marshal(listed, jsontext.AllowInvalidUTF8(true)) // as above
	return string(text)
}

// kindOf gives "" for what is not worth listing, such as a folder on the way to a file.
func kindOf(input footprint.Input) api.InputKind {
	switch {
	case input.Role == footprint.Listing:
		return api.InputListing
	case input.Role == footprint.Left || input.Role == footprint.Found || input.Role == footprint.OwnFolder,
		input.Kind == footprint.Folder:
		return ""
	case input.Kind == footprint.Absent:
		return api.InputAbsent
	case input.Role == footprint.Program:
		return api.InputProgram
	}
	return api.InputFile
}
