package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/text"
)

var (
	// The service speaks of input fields, where these commands have flags.
	fieldsAsFlags = strings.NewReplacer(" (noStrict)", "", "requestId", "--request-id", "expectedSha", "--expected-sha")
	// A suggested command needs a request id of its own, and again adds the others.
	notRepeated = []string{"directory", "origin", "no-service", "request-id"}
	badField    = regexp.MustCompile(`^field "(?:--)?([a-z-]+)": `)
)

// explain describes a refusal for the command line, with the commands to try.
func (a *app) explain(refusal *api.Refusal) string {
	message := fieldsAsFlags.Replace(refusal.Message)
	if field := badField.FindStringSubmatch(message); field != nil && a.call.Flags.Changed(field[1]) {
		flag, why := a.call.Flags.Lookup(field[1]), message[len(field[0]):]
		if strings.Contains(why, "pattern") { // the help has it in words
			_, why = pflag.UnquoteUsage(flag)
		}
		message = fmt.Sprintf("--%s cannot be %q: %s", flag.Name, flag.Value, why)
	}
	for _, argv := range [][]string{refusal.Suggestion, refusal.Resync} {
		if len(argv) > 0 {
			message += "\n  try: " + text.Bold.Of(a.again(a.amended(argv)))
		}
	}
	return message
}

// amended turns a suggested odu run into the command that was typed, with the
// suggestion's flags added, if that command too reads a pipeline.
func (a *app) amended(argv []string) []string {
	if len(argv) < 2 || argv[0] != "odu" || argv[1] != "run" || a.call.Flags.Lookup("root") == nil {
		return argv
	}
	words := strings.Fields(a.call.CommandPath())
	a.call.Flags.Visit(func(f *pflag.Flag) {
		name := "--" + f.Name
		list, repeats := f.Value.(pflag.SliceValue)
		switch {
		case slices.Contains(argv, name), slices.Contains(notRepeated, f.Name):
		case repeats:
			for _, value := range list.GetSlice() {
				words = append(words, name, value)
			}
		case f.NoOptDefVal == "":
			words = append(words, name, f.Value.String())
		case f.Value.String() == f.NoOptDefVal:
			words = append(words, name)
		}
	})
	return append(words, argv[2:]...)
}

// again spells a command to run next, aimed where this one was.
func (a *app) again(argv []string) string {
	if argv[0] != "odu" {
		return api.CommandLine(argv...)
	}
	if i := slices.Index(argv, "-C"); i >= 0 && i+1 < len(argv) && argv[i+1] == a.dir {
		argv = slices.Concat(argv[:i], argv[i+2:])
	}
	words := []string{"odu"}
	if a.directory != "" && !slices.Contains(argv, "-C") {
		words = append(words, "-C", a.directory)
	}
	if a.origin != "" {
		words = append(words, "--origin", a.origin)
	}
	if a.noService {
		words = append(words, "--no-service")
	}
	return api.CommandLine(append(words, argv[1:]...)...)
}

// about spells a command about the same run as this one.
func (a *app) about(runID, name string, args ...string) string {
	if !a.forCheckout() {
		args = append([]string{"--run", runID}, args...)
	}
	return a.again(append([]string{"odu", name}, args...))
}
