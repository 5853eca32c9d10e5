package hosts

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/odu-ci/odu/surface/remote"
)

const (
	maxHostsFile = 256 << 10
	maxSlots     = 1024
	maxJobs      = 1 << 16
)

func readHosts(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err) // the caller names the path
	}
	defer file.Close()
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(decoded, maxHostsFile+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxHostsFile {
		return nil, fmt.Errorf("it is larger than %d KiB", maxHostsFile>>10)
	}
	pools, err := parseHosts(text)
	if err != nil {
		return nil, err
	}
	return &File{Source: path, pools: pools}, nil
}

// hostsText is a hosts file's text, which gives its errors a place.
type hostsText []byte

func (t hostsText) errorAt(v *hujson.Value, format string, args ...any) error {
	before := t[:v.StartOffset]
	line := bytes.Count(before, []byte("\n")) + 1
	column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
	return fmt.Errorf("line %d, column %d: %s", line, column, fmt.Sprintf(format, args...))
}

func parseHosts(text []byte) (map[string]Pool, error) {
	t := hostsText(append(text, '\n')) // ends a comment on the last line
	example := fmt.Sprintf(`{%q: "localhost"}`, LocalPlatform())
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, fmt.Errorf("it is empty: to use this machine, write %s in it, or delete it", example)
	}
	root, err := hujson.Parse(t)
	if err != nil {
		cause := strings.TrimPrefix(err.Error(), "hujson: ")
		return nil, fmt.Errorf("%s; write JSON, with // comments if you like, as in %s", cause, example)
	}
	if root.Value.Kind() != '{' {
		return nil, t.errorAt(&root, "expected hosts by platform, as in %s", example)
	}
	pools := map[string]Pool{}
	err = t.members(&root, func(platform string, key, value *hujson.Value) (err error) {
		if err := CheckPlatform(platform); err != nil {
			return t.errorAt(key, "%v", err)
		}
		pools[platform], err = t.pool(value)
		return err
	})
	return pools, err
}

// members visits an object's members. A repeated key would silently undo the first.
func (t hostsText) members(object *hujson.Value, visit func(name string, key, value *hujson.Value) error) error {
	seen := map[string]bool{}
	for _, member := range object.Value.(*hujson.Object).Members {
		name := member.Name.Value.(hujson.Literal).String()
		if seen[name] {
			return t.errorAt(&member.Name, "%q is given twice", name)
		}
		seen[name] = true
		if err := visit(name, &member.Name, &member.Value); err != nil {
			return err
		}
	}
	return nil
}

func (t hostsText) pool(v *hujson.Value) (Pool, error) {
	entries := []hujson.Value{*v}
	if list, ok := v.Value.(*hujson.Array); ok {
		entries = list.Elements
	}
	if len(entries) == 0 {
		return nil, t.errorAt(v, "the list of hosts is empty: name a host, or remove the platform")
	}
	var pool Pool
	seen := map[string]bool{}
	for _, entry := range entries {
		host, err := t.host(&entry)
		if err != nil {
			return nil, err
		}
		if seen[host.Name] {
			const message = `%s is listed twice: for two lanes on it write {"host": %[1]q, "slots": 2}`
			return nil, t.errorAt(&entry, message, host.Name)
		}
		seen[host.Name] = true
		pool = append(pool, host.withDefaults())
	}
	return pool, nil
}

func (t hostsText) host(v *hujson.Value) (host Host, err error) {
	if v.Value.Kind() != '{' {
		host.Name, err = t.hostName(v)
		return host, err
	}
	err = t.members(v, func(name string, key, value *hujson.Value) (err error) {
		switch name {
		case "host":
			host.Name, err = t.hostName(value)
		case "slots":
			host.Slots, err = t.count(name, value, maxSlots)
		case "jobs":
			host.Jobs, err = t.count(name, value, maxJobs)
		case "passEnv":
			host.PassEnv, err = t.words(name, value, `["NPM_TOKEN"]`, checkVariable)
		case "wrap":
			host.Wrap, err = t.words(name, value, `["nix", "develop", "-c"]`, checkArgument)
		case "exec":
			host.Exec, err = t.words(name, value, `["srun", "--unbuffered"]`, checkArgument)
			if err == nil && host.Exec == nil {
				err = t.errorAt(value, `"exec" is empty: name a command, or remove it to use ssh`)
			}
		default:
			const keys = `"host", "slots", "jobs", "passEnv", "wrap" and "exec"`
			err = t.errorAt(key, "unknown key %q: a host has %s", name, keys)
		}
		return err
	})
	if err == nil && host.Name == "" {
		err = t.errorAt(v, `this entry has no "host"`)
	}
	return host, err
}

func (t hostsText) hostName(v *hujson.Value) (string, error) {
	if v.Value.Kind() != '"' {
		return "", t.errorAt(v, `expected a host's name in quotes, as in "ci-1" or {"host": "ci-1", "slots": 2}`)
	}
	name := strings.TrimSpace(v.Value.(hujson.Literal).String())
	if err := remote.CheckHost(name); err != nil {
		return "", t.errorAt(v, "%v", err)
	}
	return canonical(name), nil
}

// canonical gives every spelling of localhost as one, so that none is reached by ssh.
func canonical(name string) string {
	if strings.EqualFold(strings.TrimSuffix(name, "."), localhost) {
		return localhost
	}
	return name
}

func (t hostsText) count(key string, v *hujson.Value, most int) (int, error) {
	literal, _ := v.Value.(hujson.Literal)
	n, err := strconv.ParseFloat(string(literal), 64)
	if err != nil || n < 1 || n > float64(most) || n != float64(int(n)) {
		return 0, t.errorAt(v, "%q must be a whole number from 1 to %d, without quotes", key, most)
	}
	return int(n), nil
}

// A wordCheck refuses a word that cannot be the ith of its list.
type wordCheck func(i int, word string) error

func (t hostsText) words(key string, v *hujson.Value, example string, check wordCheck) ([]string, error) {
	list, ok := v.Value.(*hujson.Array)
	if !ok {
		return nil, t.errorAt(v, "%q must be a list, as in %s", key, example)
	}
	var words []string
	for i, item := range list.Elements {
		if item.Value.Kind() != '"' {
			return nil, t.errorAt(&item, "%q must hold only strings, as in %s", key, example)
		}
		word := item.Value.(hujson.Literal).String()
		if err := check(i, word); err != nil {
			return nil, t.errorAt(&item, "%q: %v", key, err)
		}
		words = append(words, word)
	}
	return words, nil
}

func checkVariable(_ int, name string) error {
	if name == "" || strings.ContainsAny(name, "=$*, \x00") {
		return errors.New("each entry is one variable's name, with no value, $ or pattern")
	}
	return nil
}

func checkArgument(i int, word string) error {
	if (i == 0 && word == "") || strings.Contains(word, "\x00") {
		return errors.New("this cannot be a word of a command")
	}
	return nil
}
