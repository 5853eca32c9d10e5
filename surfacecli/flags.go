package surfacecli

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// fieldPrefix leads the flag of a field whose own name is taken.
const fieldPrefix = "field-"

// persistentFlag finds a flag that cmd or one of its parents hands down.
func persistentFlag(cmd *cobra.Command, name string) *pflag.Flag {
	for ; cmd != nil; cmd = cmd.Parent() {
		if flag := cmd.PersistentFlags().Lookup(name); flag != nil {
			return flag
		}
	}
	return nil
}

// freeShorthand returns letter, or "" if a parent's flag has it. Cobra would panic.
func freeShorthand(cmd *cobra.Command, letter string) string {
	for ; cmd != nil; cmd = cmd.Parent() {
		if cmd.PersistentFlags().ShorthandLookup(letter) != nil {
			return ""
		}
	}
	return letter
}

// addJSONFlag declares --json, unless the program has its own.
func addJSONFlag(cmd *cobra.Command) {
	if persistentFlag(cmd, "json") == nil {
		cmd.Flags().Bool("json", false, "Print JSON, also where there is a text form.")
	}
}

func wantsJSON(cmd *cobra.Command) bool {
	asJSON, err := cmd.Flags().GetBool("json")
	return err == nil && asJSON
}

// A fieldFlag is one spelling of a field. A parent may get a flag of the same
// name after the commands were built, and cobra would then hide the parent's.
// So a fieldFlag stands in for the parent's flag whenever there is one.
type fieldFlag struct {
	cmd   *cobra.Command
	name  string
	field *field
	// negated marks the --no- spelling of a boolean.
	negated bool
}

func (f fieldFlag) Set(word string) error {
	if parents := persistentFlag(f.cmd, f.name); parents != nil {
		parents.Changed = true
		return parents.Value.Set(word)
	}
	if f.negated {
		on, err := strconv.ParseBool(word)
		if err != nil {
			return errors.New("expected true or false")
		}
		word = strconv.FormatBool(!on)
	}
	f.field.words = append(f.field.words, word)
	return nil
}

func (f fieldFlag) String() string {
	if parents := persistentFlag(f.cmd, f.name); parents != nil {
		return parents.Value.String()
	}
	return ""
}

func (f fieldFlag) Type() string {
	if parents := persistentFlag(f.cmd, f.name); parents != nil {
		return parents.Value.Type()
	}
	return f.field.typeName()
}

// addFieldFlags gives each field its flag, and then its hidden spellings. In
// that order, --no-post belongs to a field noPost before it negates a field post.
func addFieldFlags(cmd *cobra.Command, fields []*field) {
	for _, f := range fields {
		f.flag = kebab(f.name)
		for !isFree(cmd, f.flag) {
			f.flag = fieldPrefix + f.flag
		}
		addFlag(fieldFlag{cmd: cmd, name: f.flag, field: f})
	}
	for _, f := range fields {
		addFlag(fieldFlag{cmd: cmd, name: f.name, field: f})
		addFlag(fieldFlag{cmd: cmd, name: fieldPrefix + f.flag, field: f})
	}
	for _, f := range fields {
		if f.isSwitch() {
			addFlag(fieldFlag{cmd: cmd, name: "no-" + f.flag, field: f, negated: true})
			addFlag(fieldFlag{cmd: cmd, name: "no-" + f.name, field: f, negated: true})
		}
	}
}

func isFree(cmd *cobra.Command, name string) bool {
	reserved := name == "input" || name == "json" || name == "help"
	return !reserved && cmd.Flags().Lookup(name) == nil && persistentFlag(cmd, name) == nil
}

// addFlag declares a spelling, unless its name is taken.
func addFlag(f fieldFlag) {
	if !isFree(f.cmd, f.name) {
		return
	}
	flag := &pflag.Flag{Name: f.name, Value: f, Usage: f.field.usage(), Hidden: f.name != f.field.flag}
	if f.field.isSwitch() {
		flag.NoOptDefVal = "true"
	}
	f.cmd.Flags().AddFlag(flag)
	_ = f.cmd.RegisterFlagCompletionFunc(f.name, f.field.completion()) // fails only for an unknown flag
}

// spelling is the flag that sets f in this program.
func spelling(cmd *cobra.Command, f *field) string {
	if persistentFlag(cmd, f.flag) != nil {
		return "--" + fieldPrefix + f.flag
	}
	return "--" + f.flag
}
