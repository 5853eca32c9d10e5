package remote

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
)

// The remote shell's own lines start with marker, which tells them from chatter.
const marker = "surface-remote: "

// The steps that it reports.
const (
	stepProbe   = "probe"   // followed by uname's words; it now waits for a line of script
	stepSend    = "send"    // it now waits for the agent's bytes
	stepStart   = "start"   // the login shell is about to run the agent
	stepMissing = "missing" // followed by the PATH in which the agent is not
)

// probeScript is all that goes into an argument list. The user's own shell
// parses it first, which may be fish or csh, so it has no quote, backslash,
// bang or newline that those would read differently. Nothing is sent before the
// probe's line, since a start-up file may read stdin.
const probeScript = `echo "` + marker + stepProbe + ` $(uname -sm)"; IFS= read -r script && eval "$script"`

// forwardedVar lists the local command's variables. It arrives only when they do.
const forwardedVar = "SURFACE_REMOTE_FORWARDED"

// forwardedNames is forwardedVar's entry. It leaves out what says who and where
// the user is, and Slurm's own variables, which describe the job.
func forwardedNames(env []string) string {
	names := []string{forwardedVar}
	for _, entry := range env {
		name, _, _ := strings.Cut(entry, "=")
		if isShellName(name) && !strings.HasPrefix(name, "SLURM_") && !slices.Contains([]string{"HOME", "USER", "LOGNAME", "SHELL", "PATH", "LANG"}, name) {
			names = append(names, name)
		}
	}
	return forwardedVar + "=" + strings.Join(names, " ")
}

func isShellName(name string) bool {
	return name != "" && (name[0] < '0' || name[0] > '9') && !strings.ContainsFunc(name, func(r rune) bool {
		return r != '_' && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	})
}

// quote makes text one word of a shell script of one line.
func quote(text string) string {
	return "'" + strings.NewReplacer("'", `'\''`, "\n", `'"$nl"'`).Replace(text) + "'"
}

// startScript is the line that installs the agent if need be, and runs it.
// With no file, the agent is taken from the login PATH.
func startScript(name string, args []string, file *upload) string {
	steps := []string{
		`nl=$IFS; nl=${nl#??}`, // the third character of the default IFS
		`for name in $` + forwardedVar + `; do command unset "$name" 2>/dev/null; done`,
		`agent=` + quote(name),
	}
	if file != nil {
		steps = append(steps,
			`agents=${XDG_CACHE_HOME:-$HOME/.cache}/$agent/agents; dir=$agents/`+quote(file.id)+`; agent=$dir/$agent`,
			// Several connections may install at once, so each has its own file until the rename.
			fmt.Sprintf(`if [ -x "$agent" ]; then touch -c "$dir"; else part=$dir/.%s; (umask 077; mkdir -p "$dir" && touch "$part") || exit 1`, rand.Text()),
			fmt.Sprintf(`echo "%s"; head -c %d >"$part" && [ $(wc -c <"$part") -eq %[2]d ] && chmod 700 "$part" && mv -f "$part" "$agent" || { rm -f "$part"; exit 1; }`, marker+stepSend, file.size),
			`find "$agents" -mindepth 1 -maxdepth 1 -mtime +30 -exec rm -rf {} + 2>/dev/null; fi`,
		)
	}
	// The login files get neither stdin nor stdout: the link waits on 7 and 8.
	// /etc/profile often resets PATH, so what it was before is added at the end.
	run := `exec <&7 >&8 7<&- 8>&-; PATH=$PATH:$SURFACE_REMOTE_PATH; set -- "$SURFACE_REMOTE_AGENT"`
	for _, arg := range args {
		run += " '" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	}
	run += `; unset SURFACE_REMOTE_PATH SURFACE_REMOTE_AGENT SURFACE_REMOTE_RUN; ` +
		`case $1 in */*) ;; *) command -v "$1" >/dev/null || { echo "` + marker + stepMissing + ` $PATH"; exit 127; };; esac; exec "$@"`
	return strings.Join(append(steps,
		`export SURFACE_REMOTE_PATH="$PATH" SURFACE_REMOTE_AGENT="$agent" SURFACE_REMOTE_RUN=`+quote(run),
		// Other shells, such as csh, close the link's descriptors or take no -l with -c.
		`case $SHELL in */bash|*/zsh|*/ksh|*/fish) login=$SHELL;; *) login=;; esac; [ -x "$login" ] || login=/bin/sh`,
		`echo "`+marker+stepStart+`"`,
		`exec "$login" -l -c 'exec /bin/sh -c "$SURFACE_REMOTE_RUN"' 7<&0 8>&1 </dev/null >&2`,
	), "; ") + "\n"
}
