package launcher

import (
	"maps"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/fleet/hosts"
	"github.com/odu-ci/odu/odu/internal/store/run"
)

// planLanes gives each platform in scope its share of the selectors, and checks
// those that this machine can: another system's just may see other recipes.
func planLanes(s *survey, in api.StartInput) ([]run.LanePlan, error) {
	byPlatform, err := shareSelectors(in.Selectors, platformsOf(s, in))
	if err != nil {
		return nil, err
	}
	var lanes []run.LanePlan
	for _, platform := range slices.Sorted(maps.Keys(byPlatform)) {
		lane := run.LanePlan{Platform: platform, Selectors: byPlatform[platform]}
		if slices.Contains(lane.Selectors, "") { // "@PLATFORM" selects all of it
			lane.Selectors = nil
		}
		if platform == hosts.LocalPlatform() {
			if _, err := s.graph.Select(lane.Selectors, in.NoDeps); err != nil {
				return nil, err
			}
		}
		lanes = append(lanes, lane)
	}
	if len(lanes) == 0 {
		return nil, api.Refuse(api.NoVenue,
			"%s names no platform; add one, or remove the file to run on this machine", s.hosts.Source)
	}
	return lanes, nil
}

func platformsOf(s *survey, in api.StartInput) []string {
	platforms := in.Platforms
	if len(platforms) == 0 && in.NoSnapshot {
		platforms = []string{hosts.LocalPlatform()}
	} else if len(platforms) == 0 {
		platforms = slices.Clone(s.fullScope())
		for _, pin := range in.HostPins {
			if platform, _, ok := strings.Cut(pin, "="); ok {
				platforms = append(platforms, platform)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(platforms)))
}

// shareSelectors lists the selectors that apply to each platform, and leaves out a platform with none.
func shareSelectors(selectors, platforms []string) (map[string][]string, error) {
	byPlatform := map[string][]string{}
	if len(selectors) == 0 {
		for _, platform := range platforms {
			byPlatform[platform] = nil
		}
	}
	for _, selector := range selectors {
		name, only := api.SplitNodeID(selector)
		if name == "" && only == "" {
			return nil, api.Refuse(api.BadInput,
				"a selector is empty; give a recipe, a node id or @platform, or none for the whole pipeline")
		}
		if only != "" && !slices.Contains(platforms, only) {
			return nil, api.Refuse(api.BadInput,
				"%q names a platform that is not in this run (%s); add it with --platform, or correct it",
				selector, strings.Join(platforms, ", "))
		}
		if name == "" {
			selector = ""
		}
		for _, platform := range platforms {
			if only == "" || only == platform {
				byPlatform[platform] = append(byPlatform[platform], selector)
			}
		}
	}
	return byPlatform, nil
}

// coversAll reports whether a run is the whole of the justfile's own pipeline, on every platform.
func coversAll(s *survey, m *run.Manifest) bool {
	narrowed := slices.ContainsFunc(m.Lanes, func(lane run.LanePlan) bool { return len(lane.Selectors) > 0 })
	leftOut := slices.ContainsFunc(s.fullScope(), func(p string) bool { return !slices.Contains(m.Scope.Platforms, p) })
	return !narrowed && !leftOut && !m.Scope.NoDeps && !s.otherRoot
}

func pools(s *survey, in api.StartInput, m *run.Manifest) (map[string]hosts.Pool, error) {
	if m.Mode != api.InPlace {
		return s.hosts.Pools(m.Scope.Platforms, in.HostPins)
	}
	here := hosts.LocalPlatform()
	pinHere := here + "=localhost"
	pinnedElsewhere := slices.ContainsFunc(in.HostPins, func(pin string) bool { return pin != pinHere })
	if pinnedElsewhere || !slices.Equal(m.Scope.Platforms, []string{here}) {
		return nil, api.Refuse(api.BadInput,
			"noSnapshot runs in the checkout itself, so only on this machine (%s); use noStrict for other hosts", here)
	}
	return s.hosts.Pools(m.Scope.Platforms, []string{pinHere})
}
