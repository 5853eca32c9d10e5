package justtest

import (
	"fmt"

	"pgregory.net/rapid"
)

// dice draws the choices for one case.
type dice struct{ t *rapid.T }

// roll gives a number below n. rapid favours the ends of a range, so it comes from a hash of what rapid draws.
func (d dice) roll(n int) int {
	return int(rapid.Uint64().Draw(d.t, "roll") * 0x9E3779B97F4A7C15 >> 40 % uint64(n))
}

// oneIn is true once in n times, and false in the case that rapid shrinks towards.
func (d dice) oneIn(n int) bool { return d.roll(n) == n-1 }

func (d dice) pick(choices ...string) string { return choices[d.roll(len(choices))] }

// expressions draws expressions whose values are plain words, so that a recipe can write them to the trace.
type expressions struct {
	dice
	failures  bool // some of them fail
	backticks int
}

// draw gives an expression that may name the variables and call the functions.
func (e *expressions) draw(variables, functions []string) string {
	switch {
	case len(variables) > 0 && e.oneIn(3):
		return "(" + e.pick(variables...) + ")"
	case len(functions) > 0 && e.oneIn(4):
		return fmt.Sprintf("%s(%s)", e.pick(functions...), e.draw(variables, nil))
	case e.oneIn(7):
		return fmt.Sprintf("(%s + %s)", e.draw(variables, functions), e.draw(variables, functions))
	case e.oneIn(9):
		return fmt.Sprintf("(if %s == 'one' { %s } else { 'else' })", e.draw(variables, nil), e.draw(variables, nil))
	case e.failures && e.oneIn(7):
		return e.pick("`exit 1`", "env('UNSET')", "error('no')", "require('no-such-tool')",
			"assert(path_exists(env('ROOT') / 'f') == 'true', 'gone')")
	}
	return e.leaf()
}

func (e *expressions) leaf() string {
	file := e.pick("f", "g")
	switch e.roll(9) {
	case 0, 1:
		return e.pick("'one'", "'two'")
	case 2:
		return "env('DOT', 'none')"
	case 3:
		return fmt.Sprintf("trim(read(env('ROOT') / '%s'))", file)
	case 4:
		return fmt.Sprintf("path_exists(env('ROOT') / '%s')", file)
	case 5:
		return "`echo ${DOT:-none}${PWD#\"$ROOT\"}`"
	case 6:
		return "file_name(source_file())"
	}
	e.backticks++
	return fmt.Sprintf("`echo \"%s%d\" >>\"$TRACE\"; read v <\"$ROOT/%s\" && echo $v`", commandMark, e.backticks, file)
}

// perShard gives an expression that depends on the shard, in one of the ways that people write that.
func (e *expressions) perShard() string {
	return e.pick(
		"`echo $((${ODU_SHARD_INDEX:-0} + 1))`",
		"shell('echo $1', env('ODU_SHARD_INDEX', '0'))",
		"env('ODU_SHARD_INDEX', '0')",
		"shell('echo $1', x'${ODU_SHARD_INDEX:-0}')",
		"`sh \"$ROOT/part.sh\"`",
	)
}
