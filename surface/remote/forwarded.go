package remote

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strings"
)

// A command such as srun passes its whole environment on to the job, and sets some variables of the
// job's own. So the shell there says what each of the caller's variables holds now, and is then
// told to unset those that still hold the caller's value. No value is sent to it for that.

// forwardedVar lists the variables to ask about. It arrives only when they do.
const forwardedVar = "SURFACE_REMOTE_FORWARDED"

// valuesScript prints the listed variables in hexadecimal, as NAME=value with a zero byte after each.
const valuesScript = `[ -z "$` + forwardedVar + `" ] || echo "` + marker + stepValues + ` $(` +
	`for _name in $` + forwardedVar + `; do eval "_value=\${$_name}"; printf '%s=%s\000' "$_name" "$_value"; done` +
	` | od -An -v -tx1 | tr -d ' \n')"; `

// deviceVars say which devices a job may use. The command is not given the caller's, because
// a job's own value is often the same, "0", and would then be taken for the caller's.
var deviceVars = []string{
	"CUDA_VISIBLE_DEVICES", "NVIDIA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
	"GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK",
}

// commandEnv is the environment for a Command.
func commandEnv(env []string) []string {
	var entries, names []string
	for _, entry := range env {
		name, _, _ := strings.Cut(entry, "=")
		if slices.Contains(deviceVars, name) {
			continue
		}
		entries = append(entries, entry)
		if isShellName(name) && !jobKeeps(name) {
			names = append(names, name)
		}
	}
	return append(entries, forwardedVar+"="+strings.Join(names, " "))
}

// jobKeeps is true of what says who and where the user is, and of Slurm's variables apart from its token.
func jobKeeps(name string) bool {
	return slices.Contains([]string{"HOME", "USER", "LOGNAME", "SHELL", "PATH", "LANG"}, name) ||
		(strings.HasPrefix(name, "SLURM_") && name != "SLURM_JWT")
}

func isShellName(name string) bool {
	return name != "" && (name[0] < '0' || name[0] > '9') && !strings.ContainsFunc(name, func(r rune) bool {
		return r != '_' && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	})
}

// stillTheCallers names the variables of env that the job has not given a value of its own.
// values is what valuesScript printed. If that cannot be read, it is all of them.
func stillTheCallers(env []string, values string) []string {
	decoded, _ := hex.DecodeString(values)
	there := map[string]string{}
	for entry := range strings.SplitSeq(string(decoded), "\x00") {
		name, _, _ := strings.Cut(entry, "=")
		there[name] = entry
	}
	var names []string
	for _, entry := range env {
		name, _, _ := strings.Cut(entry, "=")
		if isShellName(name) && !jobKeeps(name) && cmp.Or(there[name], entry) == entry {
			names = append(names, name)
		}
	}
	return names
}
