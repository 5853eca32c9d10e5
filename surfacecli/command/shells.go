package command

import (
	"context"
	"io"
	"strings"
)

// Completion returns the command that prints a completion script. Add it to the
// root. The scripts hold no names: they ask the program at each Tab.
func Completion() *Command {
	return &Command{
		Name:    "completion",
		Usage:   "bash|zsh|fish",
		Summary: "Print a shell's completion script.",
		Help: `Load it from the shell's start-up file: with "source <(...)" in bash, the same in zsh
after compinit, and with "... | source" in fish.`,
		Args:     Between(1, 1),
		Complete: OneOf("bash", "zsh", "fish"),
		Run: func(_ context.Context, c *Call) error {
			script, ok := map[string]string{"bash": bashScript, "zsh": zshScript, "fish": fishScript}[c.Args[0]]
			if !ok {
				return Usagef("no completion for %q: choose bash, zsh or fish", c.Args[0])
			}
			fill := strings.NewReplacer("PROGRAM", c.path[0].Name, "ASK", completeWord, "FILES", filesLine)
			_, err := io.WriteString(c.Stdout, fill.Replace(script))
			return err
		},
	}
}

// Bash splits COMP_WORDS at ":", "=" and "@", so the script splits the line
// itself and drops from each candidate what bash thinks is an earlier word.
const bashScript = `_PROGRAM_complete() {
	local line=${COMP_LINE:0:COMP_POINT} words value doc
	read -a words <<<"$line"
	[[ $line == *[^\\][[:space:]] ]] && words+=("")
	local word=${words[${#words[@]}-1]} tail=${2//\\/}
	local kept=${word%"$tail"}
	COMPREPLY=()
	while IFS=$'\t' read -r value doc; do
		if [[ $value == FILES ]]; then
			compopt -o default 2>/dev/null
		else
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
	local -a found
	for line in ${(f)"$(${~words[1]} ASK "${(@Q)words[2,CURRENT]}" 2>/dev/null)"}; do
		if [[ $line == FILES ]]; then
			[[ $PREFIX == -*=* ]] && compset -P 1 '*='
			_files
			return
		fi
		value=${line%%$'\t'*} doc=${line#*$'\t'}
		found+=("${${value//\\/\\\\}//:/\\:}${doc:+:$doc}")
	done
	_describe -V PROGRAM found
}
if [[ $funcstack[1] == _PROGRAM ]]; then _PROGRAM "$@"; else compdef _PROGRAM PROGRAM; fi
`

const fishScript = `function __PROGRAM_complete
	set -l words (commandline -opc)
	set -l word (commandline -ct | string unescape)
	set -l found ($words[1] ASK $words[2..] "$word" 2>/dev/null)
	if test "$found[1]" = FILES
		set -l flag (string match -r -- '^-[^=]*=' "$word")
		printf '%s\n' "$flag"(__fish_complete_path (string replace -r -- '^-[^=]*=' '' "$word"))
	else
		string join -- \n $found
	end
end
complete -c PROGRAM -f -k -a '(__PROGRAM_complete)'
`
