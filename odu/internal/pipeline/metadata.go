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

	"github.com/odu-ci/odu/odu/api"
)

const maxShards = 1024

// options are a recipe's odu: metadata.
type options struct {
	shards                int
	timeout               time.Duration
	reports, locks        []string
	platforms, keep, copy []string
}

// forTask reports whether any option is about running a body.
func (o options) forTask() bool {
	return o.shards > 0 || o.timeout > 0 || len(o.reports) > 0 || len(o.locks) > 0
}

func readOptions(r *Recipe) (options, error) {
	var o options
	for _, entry := range r.metadata() {
		key, text, _ := strings.Cut(entry, "=")
		key = strings.TrimSpace(key)
		if !strings.HasPrefix(strings.ToLower(key), "odu:") {
			continue
		}
		if err := o.set(key, strings.TrimSpace(text)); err != nil {
			return o, api.Refuse(api.PipelineRefused, "recipe %q has the metadata %q: %v", r.Namepath, entry, err)
		}
	}
	return o, nil
}

func (o *options) set(key, text string) (err error) {
	switch key {
	case "odu:shard":
		if o.shards != 0 {
			return errors.New("odu:shard is given twice; keep one")
		}
		if o.shards, err = strconv.Atoi(text); err != nil || o.shards < 1 || o.shards > maxShards {
			return fmt.Errorf("write a number from 1 to %d, as in odu:shard=4", maxShards)
		}
	case "odu:timeout":
		if o.timeout != 0 {
			return errors.New("odu:timeout is given twice; keep one")
		}
		if o.timeout, err = time.ParseDuration(text); err != nil || o.timeout < time.Millisecond {
			return errors.New("write a positive time with its unit, as in odu:timeout=90s, 10m or 1h30m")
		}
	case "odu:lock":
		if !matches(`^[A-Za-z0-9_][A-Za-z0-9._-]{0,63}$`, text) {
			return errors.New("write a name of up to 64 letters, digits, dots, dashes and underscores, as in odu:lock=database")
		}
		o.locks = append(o.locks, text)
	case "odu:platforms":
		for platform := range strings.SplitSeq(text, ",") {
			platform = strings.TrimSpace(platform)
			if !matches(`^[a-z0-9_]+-[a-z0-9]+$`, platform) {
				return fmt.Errorf("%q is not a platform; write them as in odu:platforms=x86_64-linux,aarch64-darwin", platform)
			}
			if !slices.Contains(o.platforms, platform) {
				o.platforms = append(o.platforms, platform)
			}
		}
	case "odu:report":
		return addGlob(&o.reports, text, "odu:report=reports/*.xml")
	case "odu:keep":
		return addGlob(&o.keep, text, "odu:keep=node_modules")
	case "odu:copy":
		return addGlob(&o.copy, text, "odu:copy=.env")
	default:
		keys := []string{"odu:shard", "odu:timeout", "odu:report", "odu:lock", "odu:platforms", "odu:keep", "odu:copy"}
		if near := nearest(key, keys); near != "" {
			return fmt.Errorf("there is no key %s; did you mean %s?", key, near)
		}
		return fmt.Errorf("there is no key %s; the keys are %s", key, list(keys))
	}
	return nil
}

func matches(pattern, text string) bool { return regexp.MustCompile(pattern).MatchString(text) }

func addGlob(globs *[]string, text, example string) error {
	glob := filepath.Clean(text)
	if glob == "." || !filepath.IsLocal(glob) || !doublestar.ValidatePattern(glob) {
		return fmt.Errorf("write a relative path or glob that does not start with \"..\", as in %s", example)
	}
	*globs = append(*globs, glob)
	return nil
}
