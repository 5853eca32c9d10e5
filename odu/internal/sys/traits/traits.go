// Package traits carries what a child inherits besides its environment: the
// umask, resource limits, priorities and the like.
//
// A worker descends from the service, and so from whoever happened to start
// that. Its recipes are to be as children of the command that asked for the
// run. So that command calls [Attach], and the worker calls [Adopt].
package traits

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

// Variable carries the caller's traits to the worker, in the run's environment. Recipes do not get it.
const Variable = "ODU_CALLER"

// A trait is one thing that a child inherits. Its values are text, fit to show to the user.
type trait struct {
	name  string
	read  func() (string, error)
	write func(value string) error // nil if a process cannot change it
	usual string                   // for a run that has no caller; "" leaves it as it is
}

const usualUmask = "0022"

var errFixed = errors.New("a process cannot change it")

var traits = append([]trait{
	{name: "umask", read: readUmask, write: writeUmask, usual: usualUmask},
	{name: "groups", read: readGroups, write: writeGroups},
}, systemTraits...)

// own is this process's traits and limits, encoded. One that cannot be read is left out.
var own = sync.OnceValue(func() string {
	values := url.Values{}
	for _, t := range traits {
		if value, err := t.read(); err == nil {
			values.Set(t.name, value)
		}
	}
	for _, r := range resources {
		if limit, err := r.inherited(); err == nil {
			values.Set(r.name, limit.String())
		}
	}
	return values.Encode()
})

// Attach adds this process's traits to env.
func Attach(env environ.Env) environ.Env { return env.With(Variable + "=" + own()) }

// Umask is the one that is attached to env, or else the usual one, in octal.
func Umask(env environ.Env) string {
	caller, _ := url.ParseQuery(env.Get(Variable)) // what cannot be read counts as absent
	return cmp.Or(caller.Get("umask"), usualUmask)
}

// Adopt gives this process the traits that are attached to env, or else the usual ones.
//
// Limits that would hamper this process are left to wrap, a command that goes
// before each child's. notes say what the kernel would not allow.
func Adopt(env environ.Env) (wrap, notes []string) {
	caller, _ := url.ParseQuery(env.Get(Variable)) // what cannot be read counts as absent
	refused := func(name, got, wanted string, cause error) {
		notes = append(notes, fmt.Sprintf("%s: recipes get the service's %s, not %s (%v)", name, got, wanted, cause))
	}
	for _, t := range traits {
		wanted := t.usual
		if caller.Has(t.name) {
			wanted = caller.Get(t.name)
		}
		have, err := t.read()
		if err != nil || wanted == "" || wanted == have {
			continue
		}
		err = errFixed
		if t.write != nil {
			err = t.write(wanted)
		}
		if err != nil {
			refused(t.name, have, wanted, err)
		}
	}
	var commands []string
	for _, r := range resources {
		command, err := r.adopt(caller.Get(r.name))
		if short, ok := errors.AsType[*shortfall](err); ok {
			refused(r.name, short.got.String(), short.wanted.String(), short.cause)
		}
		if command != "" {
			commands = append(commands, command)
		}
	}
	if len(commands) > 0 {
		wrap = []string{"/bin/sh", "-c", strings.Join(commands, " && ") + ` && exec "$@"`, "odu-limits"}
	}
	if len(notes) > 0 {
		notes = append(notes, "to give recipes your shell's own, run `odu web --upgrade` in it, or add --no-service")
	}
	return wrap, notes
}

// OwnUmask is this process's umask, in octal.
func OwnUmask() string {
	// It cannot be read without being set. A file that is made meanwhile is only more private.
	mask := syscall.Umask(0o077)
	syscall.Umask(mask)
	return fmt.Sprintf("%04o", mask)
}

func readUmask() (string, error) { return OwnUmask(), nil }

func writeUmask(value string) error {
	mask, err := strconv.ParseUint(value, 8, 9)
	if err == nil {
		syscall.Umask(int(mask))
	}
	return err
}

// readGroups gives the primary group, and then the others in order.
func readGroups() (string, error) {
	groups, err := os.Getgroups()
	groups = slices.DeleteFunc(groups, func(id int) bool { return id == os.Getgid() })
	slices.Sort(groups)
	return formatNumbers(slices.Insert(groups, 0, os.Getgid())), err
}

func writeGroups(value string) error {
	groups, err := parseNumbers(value)
	if err != nil {
		return err
	}
	if err := syscall.Setgroups(groups); err != nil {
		return err
	}
	return syscall.Setgid(groups[0])
}

func formatNumbers(numbers []int) string {
	words := make([]string, len(numbers))
	for i, n := range numbers {
		words[i] = strconv.Itoa(n)
	}
	return strings.Join(words, ",")
}

// parseNumbers gives at least one number, or an error.
func parseNumbers(text string) ([]int, error) {
	var numbers []int
	for word := range strings.SplitSeq(text, ",") {
		n, err := strconv.Atoi(word)
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, n)
	}
	return numbers, nil
}

// numeric is a trait whose value is one number.
func numeric(name, usual string, read func() (int, error), write func(int) error) trait {
	readText := func() (string, error) {
		n, err := read()
		return strconv.Itoa(n), err
	}
	writeText := func(value string) error {
		n, err := strconv.Atoi(value)
		if err != nil {
			return err
		}
		return write(n)
	}
	return trait{name: name, read: readText, write: writeText, usual: usual}
}
