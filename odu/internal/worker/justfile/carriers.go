package justfile

import (
	"fmt"
	"strings"
)

// A value may be secret, so it reaches a copy of the justfile in an environment variable of its own, a carrier.
// just can override a variable only on its command line, which every user of the machine can read.

// The kernel limits each environment entry to 128 KiB, and all of them together.
const (
	maxValueInEnv  = 100 << 10
	maxValuesInEnv = 256 << 10
)

// newCarrier puts text in the environment of each later call of just, and gives the variable's name.
func (r *Runner) newCarrier(text string) string {
	name := fmt.Sprintf("ODU_JUST_VALUE_%d", len(r.carried))
	r.carried = append(r.carried, name+"="+text)
	r.carriedBytes += len(text)
	return name
}

// carry gives an expression that yields text without holding it. What does not fit a carrier goes in a private file.
func (r *Runner) carry(text string) (string, error) {
	if len(text) <= maxValueInEnv && r.carriedBytes+len(text) <= maxValuesInEnv && !strings.Contains(text, "\x00") {
		return "env_var('" + r.newCarrier(text) + "')", nil
	}
	path, err := r.store(text)
	return "read(" + quote(path) + ")", err
}

// carryValue is carry for a variable's value, which is a list if its module has `set lists`.
func (r *Runner) carryValue(items []string, lists bool) (string, error) {
	if !lists {
		return r.carry(items[0])
	}
	var expressions []string
	for _, item := range items {
		expression, err := r.carry(item)
		if err != nil {
			return "", err
		}
		expressions = append(expressions, expression)
	}
	return "[" + strings.Join(expressions, ", ") + "]", nil
}

// unexports are the lines that keep the carriers from the recipes: a variable that is not exported stays so.
func (r *Runner) unexports() string {
	var lines strings.Builder
	for _, entry := range r.carried {
		name, _, _ := strings.Cut(entry, "=")
		lines.WriteString("unexport " + name + "\n")
	}
	return lines.String()
}
