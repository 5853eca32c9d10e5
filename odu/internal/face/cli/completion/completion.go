// Package completion connects bash, zsh and fish to cobra's completion.
//
// It has scripts of its own because cobra's script for bash needs the
// bash-completion package, evaluates the line that is being typed, and splits a
// word such as test@x86_64-linux at the "@".
package completion

import (
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/odu-ci/odu/surfacecli"
)

// A Candidate is one way to finish a word.
type Candidate struct{ Value, Doc string }

// Func completes arguments or a flag's value from list. It drops the candidates
// that do not start with the typed prefix, and keeps control characters from the terminal.
func Func(list func(cmd *cobra.Command, args []string, prefix string) []Candidate) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		var words []cobra.Completion
		for _, c := range list(cmd, args, prefix) {
			if !strings.ContainsFunc(c.Value, unicode.IsControl) {
				doc := strings.Join(strings.FieldsFunc(c.Doc, unicode.IsControl), " ")
				words = append(words, cobra.CompletionWithDesc(c.Value, doc))
			}
		}
		return surfacecli.OneOf(words...)(cmd, args, prefix)
	}
}

// StopAtLastArgument keeps cmd from offering an argument that it would refuse as one too many.
func StopAtLastArgument(cmd *cobra.Command) {
	complete := cmd.ValidArgsFunction
	if complete == nil {
		return
	}
	cmd.ValidArgsFunction = func(
		cmd *cobra.Command, args []string, prefix string,
	) ([]cobra.Completion, cobra.ShellCompDirective) {
		full := cmd.ValidateArgs(args) == nil && cmd.ValidateArgs(slices.Concat(args, []string{prefix})) != nil
		if full {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, args, prefix)
	}
}

// Command returns the command that prints a shell's script. The scripts hold no
// names: they ask the program at each Tab.
func Command() *cobra.Command {
	scripts := map[string]string{"bash": bashScript, "zsh": zshScript, "fish": fishScript}
	return &cobra.Command{
		Use:   "completion bash|zsh|fish",
		Short: "Print a shell's completion script.",
		Long: `Load it from the shell's start-up file: with "source <(...)" in bash, the same in zsh
after compinit, and with "... | source" in fish.`,
		Args:      surfacecli.Between(1, 1),
		ValidArgs: []cobra.Completion{"bash", "zsh", "fish"},
		RunE: func(cmd *cobra.Command, args []string) error {
			script, ok := scripts[args[0]]
			if !ok {
				return surfacecli.Usagef("no completion for %q: choose bash, zsh or fish", args[0])
			}
			fill := strings.NewReplacer("PROGRAM", cmd.Root().Name(), "ASK", cobra.ShellCompRequestCmd)
			_, err := io.WriteString(cmd.OutOrStdout(), fill.Replace(script))
			return err
		},
	}
}

// Cobra answers with a line for each candidate, and then a line such as ":4".
// ":0" alone leaves the word to the shell's file completion. For a word such as
// --output=j, the candidates are the flag's values without the flag.

// Bash splits COMP_WORDS at ":", "=" and "@", so the script splits the line
// itself and drops from each candidate what bash thinks is an earlier word.
const bashScript = `_PROGRAM_complete() {
	local line=${COMP_LINE:0:COMP_POINT} words value doc
	read -a words <<<"$line"
	[[ $line == *[^\\][[:space:]] ]] && words+=("")
	local word=${words[${#words[@]}-1]} tail=${2//\\/}
	local kept=${word%"$tail"}
	[[ $word == -*=* ]] && kept=${kept#*=}
	COMPREPLY=()
	while IFS=$'\t' read -r value doc; do
		if [[ $value == :0 ]]; then
			compopt -o default 2>/dev/null
		elif [[ $value != :[0-9]* ]]; then
			printf -v value %q "${value#"$kept"}"
			COMPREPLY+=("$value")
		fi
	done < <("${words[0]/#\~/$HOME}" ASK "${words[@]:1}" 2>/dev/null)
}
complete -F _PROGRAM_complete PROGRAM
`

const zshScript = `#compdef PROGRAM
_PROGRAM() {
	local line value doc
	local -a lines found
	lines=(${(f)"$(${~words[1]} ASK "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
	[[ $PREFIX == -*=* ]] && compset -P 1 '*='
	if [[ $lines[1] == :0 ]]; then
		_files
		return
	fi
	for line in $lines[1,-2]; do
		value=${line%%$'\t'*}
		doc=${${line:${#value}+1}//$'\x60'}
		found+=("${${value//\\/\\\\}//:/\\:}${doc:+:$doc}")
	done
	_describe -V PROGRAM found
}
if [[ $funcstack[1] == _PROGRAM ]]; then _PROGRAM "$@"; else compdef _PROGRAM PROGRAM; fi
`

const fishScript = `function __PROGRAM_complete
	set -l words (commandline -opc)
	set -l word (commandline -ct | string unescape)
	set -l flag (string match -r -- '^-[^=]*=' "$word")
	set -l found ($words[1] ASK $words[2..] "$word" 2>/dev/null)
	if test "$found[1]" = :0
		set found (__fish_complete_path (string replace -r -- '^-[^=]*=' '' "$word"))
	else
		set found (string replace -ra -- '\x60(?=[^\t]*$)' '' $found[1..-2])
	end
	string join -- \n "$flag"$found
end
complete -c PROGRAM -f -k -a '(__PROGRAM_complete)'
`
