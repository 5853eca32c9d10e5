package pipeline

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// keys declares every odu: metadata key. To add one, give it a row here, a field in Task or Graph, and a row in
// docs/pipelines.md.
var keys = []*key{
	{name: "odu:shard", on: onBody, single: true, read: readShards},
	{name: "odu:timeout", on: onBodyOrRoot, single: true, read: readTimeout},
	{name: "odu:lock", on: onBody, read: readLock},
	{name: "odu:report", on: onBody, read: func(o *options, value string) error {
		return addGlob(&o.task.Reports, value, "odu:report=reports/*.xml")
	}},
	{name: "odu:cache", on: onAnyRecipe, read: readCache},
	{name: "odu:inputs", on: onBody, read: readInputs},
	{name: "odu:artifact", on: onBody, read: func(o *options, value string) error {
		return addGlob(&o.task.Artifacts, value, "odu:artifact=dist/*")
	}},
	{name: "odu:platforms", on: onRoot, read: readPlatforms},
	{name: "odu:keep", on: onRoot, read: func(o *options, value string) error {
		return addGlob(&o.graph.Keep, value, "odu:keep=node_modules")
	}},
	{name: "odu:copy", on: onRoot, read: func(o *options, value string) error {
		return addGlob(&o.graph.Copy, value, "odu:copy=.env")
	}},
}

// key is one odu: metadata key.
type key struct {
	name string
	on   keyPlace
	// A single key may be given once, and not on a recipe that runs inside another's node unless that node has it
	// too. Any other key may be repeated, and from such a recipe it is read into the enclosing node's task as well.
	single bool
	// read stores the text after "=", or says how to write it. Tasks share slices, so it must copy before it appends.
	read func(o *options, value string) error
}

// keyPlace says on which recipes a key means something.
type keyPlace int

const (
	onAnyRecipe  keyPlace = iota
	onBody                // refused on a recipe that is no node
	onBodyOrRoot          // as onBody, but on the root it is the default for every task
	onRoot                // ignored elsewhere, since --root can make any recipe the root
)

const maxShards = 1024

var (
	lockName     = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9._-]*$`)
	platformName = regexp.MustCompile(`^[a-z0-9_]+-[a-z0-9]+$`)
)

func readShards(o *options, value string) error {
	shards, err := strconv.Atoi(value)
	if err != nil || shards < 1 || shards > maxShards {
		return fmt.Errorf("write a number from 1 to %d, as in odu:shard=4", maxShards)
	}
	o.task.Shards = shards
	return nil
}

func readTimeout(o *options, value string) error {
	timeout, err := time.ParseDuration(value)
	if err != nil || timeout < time.Millisecond {
		return errors.New("write a positive time with its unit, as in odu:timeout=90s, 10m or 1h30m")
	}
	o.task.TimeoutMs = timeout.Milliseconds()
	return nil
}

func readLock(o *options, value string) error {
	if len(value) > 64 || !lockName.MatchString(value) {
		return errors.New("write a name of up to 64 letters, digits, dots, dashes and underscores, " +
			"as in odu:lock=database")
	}
	o.task.Locks = append(slices.Clip(o.task.Locks), value)
	return nil
}

func readPlatforms(o *options, value string) error {
	for platform := range strings.SplitSeq(value, ",") {
		platform = strings.TrimSpace(platform)
		if !platformName.MatchString(platform) {
			return fmt.Errorf("%q is not a platform; write them as in odu:platforms=x86_64-linux,aarch64-darwin",
				platform)
		}
		if !slices.Contains(o.graph.Platforms, platform) {
			o.graph.Platforms = append(o.graph.Platforms, platform)
		}
	}
	return nil
}

func addGlob(globs *[]string, value, example string) error {
	glob := filepath.Clean(value)
	if glob == "." || !filepath.IsLocal(glob) || !doublestar.ValidatePattern(glob) {
		return fmt.Errorf("write a relative path or glob that does not start with \"..\", as in %s", example)
	}
	*globs = append(slices.Clip(*globs), glob)
	return nil
}
