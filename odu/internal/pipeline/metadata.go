package pipeline

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/odu-ci/odu/odu/api"
)

// options are a recipe's odu: metadata.
type options struct {
	task    Task  // what the recipe's tasks start from
	graph   Graph // what the graph starts from, if the recipe is the root
	cache   cacheTag
	entries []entry
}

// entry is one KEY=VALUE of a recipe's metadata.
type entry struct {
	key   *key
	value string
}

func (o *options) has(k *key) bool {
	return slices.ContainsFunc(o.entries, func(e entry) bool { return e.key == k })
}

// needingBody names a key among the options that only a node can honour, or is "".
func (o *options) needingBody(isRoot bool) string {
	for _, e := range o.entries {
		if e.key.on == onBody || e.key.on == onBodyOrRoot && !isRoot {
			return e.key.name
		}
	}
	return ""
}

var (
	// ourPrefix also takes near misses such as "ODU:" and "odu.", so that they are refused rather than ignored.
	ourPrefix = regexp.MustCompile(`(?i)^odu\s*[:._/ -]`)
	// laterKey finds a key that does not start its string.
	laterKey = regexp.MustCompile(`[\s,;"']+(odu:[a-z]+)`)
	// lastTag finds the tag at the end of a string that holds more.
	lastTag = regexp.MustCompile(`[,;]\s*ci$`)
)

func readOptions(r *Recipe) (options, error) {
	var o options
	for _, text := range r.metadata() {
		if err := o.add(text); err != nil {
			return o, refuseMetadata(r, text, err)
		}
	}
	return o, nil
}

func refuseMetadata(r *Recipe, text string, err error) error {
	return api.Refuse(api.PipelineRefused, "recipe %q has the metadata %q: %v", r.Namepath, text, err)
}

// add reads one string of metadata. Those that are not Odu's are left alone.
func (o *options) add(text string) error {
	if parts := splitEntries(text); len(parts) > 1 {
		return runTogether(parts)
	}
	name, value, _ := strings.Cut(text, "=")
	name, value = strings.TrimSpace(name), strings.TrimSpace(value)
	k := keyNamed(name)
	switch {
	case k == nil:
		return unknownKey(name)
	case k.single && o.has(k):
		return fmt.Errorf("%s is given twice; keep one", name)
	}
	o.entries = append(o.entries, entry{k, value})
	return k.read(o, value)
}

func keyNamed(name string) *key {
	for _, k := range keys {
		if k.name == name {
			return k
		}
	}
	return nil
}

// unknownKey is nil for a name that belongs to another tool.
func unknownKey(name string) error {
	if !ourPrefix.MatchString(name) {
		return nil
	}
	var names []string
	for _, k := range keys {
		names = append(names, k.name)
	}
	if near := nearest(name, names); near != "" {
		return fmt.Errorf("there is no key %s; did you mean %s?", name, near)
	}
	if !strings.HasPrefix(strings.ToLower(name), "odu:") {
		return nil
	}
	return fmt.Errorf("there is no key %s; the keys are %s", name, list(names))
}

// splitEntries cuts a string in which several entries were run together, such as "ci, odu:timeout=1s".
func splitEntries(text string) []string {
	text = strings.TrimSpace(text)
	var parts []string
	start := 0
	for _, at := range laterKey.FindAllStringSubmatchIndex(text, -1) {
		if keyNamed(text[at[2]:at[3]]) != nil {
			parts = append(parts, text[start:at[0]])
			start = at[2]
		}
	}
	last := text[start:]
	if at := lastTag.FindStringIndex(last); at != nil && strings.HasPrefix(last, "odu:") {
		return append(parts, last[:at[0]], "ci")
	}
	return append(parts, last)
}

func runTogether(parts []string) error {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		quoted[i] = strconv.Quote(part)
	}
	return fmt.Errorf("each entry needs a string of its own: write [metadata(%s)]", strings.Join(quoted, ", "))
}

// checkTag refuses a "ci" tag that is run together with a key, and so would not make r the root.
func checkTag(r *Recipe) error {
	for _, text := range r.metadata() {
		if parts := splitEntries(text); len(parts) > 1 && slices.Contains(parts, "ci") {
			return refuseMetadata(r, text, runTogether(parts))
		}
	}
	return nil
}
