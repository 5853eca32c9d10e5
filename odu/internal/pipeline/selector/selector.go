// Package selector decides which nodes a name means. Every command and tool asks it, so they all agree.
//
// A node id is RECIPE(ARGUMENTS)[SHARD]@PLATFORM, in which the arguments and the shard are optional. A selector is
// written in the same way, and may leave out the arguments (for every call of the recipe), the platform (for every
// platform), the modules that the recipe is in, or all but @PLATFORM (for the whole lane). A name that is no
// recipe's may be a module's, and then means every recipe in that.
package selector

import (
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/api"
)

// Find gives the indexes of the ids that a selector names, which may be none. The ids may lack their platforms.
// The error is a bad_input refusal, for a name that fits recipes of several modules.
func Find(selector string, ids []string) ([]int, error) {
	found := candidates(selector, ids)
	if parse(selector).recipe == "" || NamesModule(selector, ids) {
		return found, nil
	}
	var recipes []string
	for _, i := range found {
		recipes = append(recipes, Recipe(ids[i]))
	}
	slices.Sort(recipes)
	recipes = slices.Compact(recipes)
	if len(recipes) > 1 {
		return nil, api.Refuse(api.BadInput, "%q is ambiguous: name one of %s", selector, strings.Join(recipes, ", "))
	}
	return found, nil
}

// Closest is Find for a command that needs one node, and that lists the choices itself when it gets more.
// Where a recipe is called both with and without arguments, its bare name means the call without.
func Closest(selector string, ids []string) []int {
	found, wanted := candidates(selector, ids), parse(selector)
	exact := slices.DeleteFunc(slices.Clone(found), func(i int) bool {
		return parse(ids[i]).arguments != wanted.arguments
	})
	if len(exact) > 0 && wanted.recipe != "" && !NamesModule(selector, ids) {
		return exact
	}
	return found
}

// ClosestNodes is Closest among the nodes of a run.
func ClosestNodes(selector string, nodes []api.Node) []api.Node {
	var found []api.Node
	for _, i := range Closest(selector, api.NodeIDs(nodes)) {
		found = append(found, nodes[i])
	}
	return found
}

// Recipe is the recipe that a node id names, with its modules.
func Recipe(id string) string { return parse(id).recipe }

// NamesModule reports whether the selector means a module among the ids, and no recipe.
func NamesModule(selector string, ids []string) bool {
	return len(ofRecipes(selector, ids)) == 0 && len(ofModule(selector, ids)) > 0
}

func candidates(selector string, ids []string) []int {
	if found := ofRecipes(selector, ids); len(found) > 0 {
		return found
	}
	return ofModule(selector, ids)
}

func ofModule(selector string, ids []string) []int {
	name, platform := api.SplitNodeID(selector)
	prefix := strings.TrimSuffix(name, "::") + "::"
	var found []int
	for i, id := range ids {
		node := parse(id)
		if strings.HasPrefix(node.recipe, prefix) && node.shard == "" && (platform == "" || platform == node.platform) {
			found = append(found, i)
		}
	}
	return found
}

// ofRecipes tries the selector as a whole id, then as a recipe's full name, and then as the end of one.
func ofRecipes(selector string, ids []string) []int {
	wanted := parse(selector)
	if i := slices.Index(ids, selector); i >= 0 && wanted.platform != "" {
		return []int{i}
	}
	var full, suffix []int
	for i, id := range ids {
		node := parse(id)
		switch {
		case wanted.platform != "" && wanted.platform != node.platform:
		case wanted == parts{platform: node.platform} && node.platform != "":
			full = append(full, i)
		case node.recipe == "", wanted.shard != node.shard:
		case wanted.arguments != "" && wanted.arguments != node.arguments:
		case wanted.recipe == node.recipe:
			full = append(full, i)
		case strings.HasSuffix(node.recipe, "::"+wanted.recipe):
			suffix = append(suffix, i)
		}
	}
	if len(full) > 0 {
		return full
	}
	return suffix
}

// parts are the pieces of a node id or a selector, each with its brackets. For a node that prepares a shard's own
// lane, shard also holds that node's name, as in "[2-of-4]::build".
type parts struct{ recipe, arguments, shard, platform string }

func parse(id string) parts {
	name, platform := api.SplitNodeID(id)
	end := strings.IndexAny(name, "([")
	if end < 0 {
		return parts{recipe: name, platform: platform}
	}
	p := parts{recipe: name[:end], shard: name[end:], platform: platform}
	// A round bracket inside an argument is percent-encoded, so the first one closes the list.
	if closing := strings.IndexByte(p.shard, ')'); p.shard[0] == '(' && closing >= 0 {
		p.arguments, p.shard = p.shard[:closing+1], p.shard[closing+1:]
	}
	return p
}
