package remote

import (
	"crypto/rand"
	"fmt"
	"strings"
)

// The remote shell's own lines start with marker, which tells them from chatter.
const marker = "surface-remote: "

// The steps that it reports.
const (
	stepValues  = "values"  // followed by what has become of the local command's variables
	stepProbe   = "probe"   // followed by uname's words; it now waits for a line of script
	stepSend    = "send"    // it now waits for the agent's bytes
	stepStart   = "start"   // the login shell is about to start
	stepRun     = "run"     // the login's files have been read, and the agent is about to run
	stepMissing = "missing" // followed by the PATH in which the agent is not
)

// probeScript is all that goes into an argument list. The user's own shell
// parses it first, which may be fish or csh, so it has no quote, backslash,
// bang or newline that those would read differently. Nothing is sent before the
// probe's line, since a start-up file may read stdin.
const probeScript = `echo "` + marker + stepProbe + ` $(uname -sm)"; IFS= read -r script && eval "$script"`

// quote makes text one word of a shell script of one line.
func quote(text string) string {
	return "'" + strings.NewReplacer("'", `'\''`, "\n", `'"$nl"'`).Replace(text) + "'"
}

// startScript is the line that unsets some variables, installs the agent if need be, and runs it.
// With no file, the agent is taken from the login PATH.
func startScript(name string, args []string, file *upload, unset []string) string {
	steps := []string{
		`nl=$IFS; nl=${nl#??}`, // the third character of the default IFS
		`for name in ` + forwardedVar + ` ` + strings.Join(unset, " ") + `; do command unset "$name" 2>/dev/null; done`,
		`agent=` + quote(name),
	}
	if file != nil {
		steps = append(steps, installSteps(file)...)
	}
	steps = append(steps,
		`export SURFACE_REMOTE_PATH="$PATH" SURFACE_REMOTE_AGENT="$agent" SURFACE_REMOTE_RUN=`+quote(runScript(args)),
		// Other shells, such as csh, close the link's descriptors or take no -l with -c.
		`case $SHELL in */bash|*/zsh|*/ksh|*/fish) login=$SHELL;; *) login=;; esac; [ -x "$login" ] || login=/bin/sh`,
		`next='exec /bin/sh -c "$SURFACE_REMOTE_RUN"'`,
		report(stepStart),
		// The login files get neither stdin nor stdout: the link waits on 7 and 8. One that replaces
		// the shell, as with "exec fish", loses the -c, so the new shell finds the command on its stdin.
		`eval 'exec "$login" -l -c "$next" 7<&0 8>&1 >&2 <<END'"$nl"'$next'"$nl"END`,
	)
	return strings.Join(steps, "; ") + "\n"
}

func report(step string) string { return `echo "` + marker + step + `"` }

func installSteps(file *upload) []string {
	return []string{
		`agents=${XDG_CACHE_HOME:-$HOME/.cache}/$agent/agents; dir=$agents/` + quote(file.id) + `; agent=$dir/$agent`,
		// Several connections may install at once, so each has its own file until the rename.
		`if [ -x "$agent" ]; then touch -c "$dir"; else part=$dir/.` + rand.Text(),
		`(umask 077; mkdir -p "$dir" && touch "$part") || exit 1`,
		report(stepSend),
		fmt.Sprintf(`head -c %d >"$part" && [ $(wc -c <"$part") -eq %[1]d ]`, file.size) +
			` && chmod 700 "$part" && mv -f "$part" "$agent" || { rm -f "$part"; exit 1; }`,
		`find "$agents" -mindepth 1 -maxdepth 1 -mtime +30 -exec rm -rf {} + 2>/dev/null; fi`,
	}
}

// runScript is what runs the agent, once the login's files have been read.
func runScript(args []string) string {
	words := `"$SURFACE_REMOTE_AGENT"`
	for _, arg := range args {
		words += " '" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	}
	return strings.Join([]string{
		`exec <&7 >&8 7<&- 8>&-`,
		report(stepRun),
		`PATH=$PATH:$SURFACE_REMOTE_PATH`, // /etc/profile often resets it
		`set -- ` + words,
		`unset SURFACE_REMOTE_PATH SURFACE_REMOTE_AGENT SURFACE_REMOTE_RUN`,
		`case $1 in */*) ;; *) command -v "$1" >/dev/null || { ` +
			report(stepMissing+" $PATH") + `; exit 127; };; esac`,
		`exec "$@"`,
	}, "; ")
}
