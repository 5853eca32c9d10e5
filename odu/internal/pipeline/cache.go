package pipeline

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
)

// Cache says whether a task's result may be reused. A task without one is not watched, and always runs.
type Cache string

const (
	// CacheWatched tasks are reused if they could be watched completely.
	CacheWatched Cache = "watched"
	// CacheVouched tasks are reused in any case: their author says that only files matter.
	CacheVouched Cache = "vouched"
	// CacheNever tasks always run. They are watched only to see that they keep to the tested files.
	CacheNever Cache = "never"
)

// cacheTag is what odu:cache says on one recipe.
type cacheTag int

const (
	cacheUnsaid cacheTag = iota
	cacheOn
	cacheOff
)

func readCache(o *options, value string) error {
	switch value {
	case "", "true":
		o.cache = max(o.cache, cacheOn)
	case "false":
		o.cache = cacheOff
	default:
		return errors.New("write odu:cache or odu:cache=false")
	}
	return nil
}

func readInputs(o *options, value string) error {
	glob := filepath.Clean(value)
	if glob == "." || filepath.IsAbs(glob) || !doublestar.ValidatePattern(glob) {
		return errors.New("write a relative path or glob, as in odu:inputs=proto/**")
	}
	o.task.Inputs = append(slices.Clip(o.task.Inputs), glob)
	return nil
}

// cacheOf decides how the task of v takes part in reuse.
func (b *builder) cacheOf(v *invocation) Cache {
	root := b.root
	// An ordinary recipe that --root names keeps the meaning that its tag has inside a pipeline.
	rootSpeaksForAll := root.tagged() || root.Namepath == "ci" || len(root.Body) == 0
	isOff := func(d *definition) bool { return d.options.cache == cacheOff }
	switch {
	case isOff(root), isOff(v.definition):
		return ""
	case v.whole && slices.ContainsFunc(b.optionsUnder(v.definition, v.id()), isOff):
		return ""
	case v.options.cache == cacheOn && (v.Recipe != root.Recipe || !rootSpeaksForAll):
		return CacheVouched
	case root.options.cache == cacheOn && rootSpeaksForAll:
		return CacheWatched
	}
	return ""
}
