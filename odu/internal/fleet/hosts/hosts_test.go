package hosts

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/sys/environ"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, text string) (*File, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "hosts.json")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return Load(nil, path)
}

func refused(t *testing.T, err error, code api.Code, words string) {
	t.Helper()
	if r, ok := errors.AsType[*api.Refusal](err); !ok || r.Code != code || !strings.Contains(r.Message, words) {
		t.Errorf("got %v, want %s with %q", err, code, words)
	}
}

const cleanHosts = `{
  "x86_64-linux": ["ci-1", {"host": "nix@ci-2", "slots": 2, "jobs": 16,
    "passEnv": ["NPM_TOKEN"], "wrap": ["nix", "develop", "-c"]}],
  "aarch64-linux": {"host": "cluster", "slots": 8, "exec": ["srun", "--unbuffered"]},
  "aarch64-darwin": "localhost"
}`

func TestAHostsFileAsPeopleSaveItMeansTheSame(t *testing.T) {
	want := map[string]Pool{
		"x86_64-linux": {
			{Name: "ci-1", Slots: 1},
			{
				Name:    "nix@ci-2",
				Slots:   2,
				Jobs:    16,
				PassEnv: []string{"NPM_TOKEN"},
				Wrap:    []string{"nix", "develop", "-c"},
			},
		},
		"aarch64-linux":  {{Name: "cluster", Slots: 8, Exec: []string{"srun", "--unbuffered"}}},
		"aarch64-darwin": {{Name: "localhost", Slots: 4}},
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanHosts)
	must(t, err)
	for name, text := range map[string]string{
		"clean":           cleanHosts,
		"BOM and CRLF":    "\ufeff" + strings.ReplaceAll(cleanHosts, "\n", "\r\n"),
		"UTF-16":          utf16,
		"trailing commas": strings.NewReplacer(`"]`, `",]`, "\"\n}", "\",\n}").Replace(cleanHosts),
		"comments":        "/* ours */" + strings.ReplaceAll(cleanHosts, "\n", " // büro\n") + " // end",
		"padding": strings.NewReplacer(`"ci-1"`, `" ci-1 "`, "localhost", "LocalHost.", ": 8", ": 8.0").
			Replace(cleanHosts),
	} {
		if hosts, err := load(t, text); err != nil || !reflect.DeepEqual(hosts.pools, want) {
			t.Errorf("%s: %+v, %v", name, hosts, err)
		}
	}
}

func TestAMistakeInAHostsFileIsPlacedAndNamed(t *testing.T) {
	in := func(value string) string { return "{\n  \"x86_64-linux\": " + value + "\n}" }
	for text, words := range map[string]string{
		"":         "it is empty",
		`["ci-1"]`: "line 1, column 1: expected hosts by platform",
		`{"x86-64-linux": "a"}`: `line 1, column 2: "x86-64-linux" is not a platform: ` +
			`write a Nix system name, such as "x86_64-linux"`,
		`{"arm64-macos": "a"}`:                        `such as "aarch64-darwin"`,
		in(`"a" "b"`):                                 "line 2, column 23",
		in(`'a'`):                                     "line 2, column 19",
		in(`"a", "x86_64-linux": "b"`):                `line 2, column 24: "x86_64-linux" is given twice`,
		in(`[]`):                                      "the list of hosts is empty",
		in(`null`):                                    "expected a host's name",
		in(`["a", "a"]`):                              "a is listed twice",
		in(`"-v"`):                                    "starts like an option",
		in(`"a, b"`):                                  "is not a host",
		in(`"a:2222"`):                                "write ssh://a:2222",
		in(`{"slots": 2}`):                            `has no "host"`,
		in(`{"host": "a", "slot": 2}`):                `line 2, column 33: unknown key "slot"`,
		in(`{"host": "a", "slots": "2"}`):             "without quotes",
		in(`{"host": "a", "slots": 0}`):               "from 1 to 1024",
		in(`{"host": "a", "jobs": 1.5}`):              "whole number",
		in(`{"host": "a", "wrap": "x y"}`):            "must be a list",
		in(`{"host": "a", "exec": []}`):               `"exec" is empty`,
		in(`{"host":"a","passEnv":["$T"]}`):           "one variable's name",
		in(`"a"`) + strings.Repeat(" ", maxHostsFile): "larger than 256 KiB",
	} {
		_, err := load(t, text)
		refused(t, err, api.BadInput, words)
	}
}

func TestTheFirstHostsFileThatExistsIsUsed(t *testing.T) {
	home := t.TempDir()
	env := environ.Env{"HOME=" + home, "PWD=" + home, "ODU_HOSTS=named.json"}
	_, err := Load(env, "")
	refused(t, err, api.BadInput, "no such file")

	hosts, err := Load(env[:2], "")
	if must(t, err); hosts.Source != DefaultSource || !hosts.pools[LocalPlatform()][0].Local() {
		t.Errorf("with no file: %+v", hosts)
	}
	for i, name := range []string{".config/justci/hosts.json", ".config/odu/hosts.json", "named.json"} {
		path := filepath.Join(home, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte("{}"), 0o600))
		hosts, err := Load(env[:max(2, i+1)], "")
		if must(t, err); hosts.Source != path {
			t.Errorf("read %s, want %s", hosts.Source, path)
		}
		_, err = hosts.Pools(nil, nil)
		refused(t, err, api.NoVenue, "names no host")
	}
}

func TestPinsReplaceAPoolAndNothingFallsBackToThisMachine(t *testing.T) {
	hosts, err := load(t, `{"s390x-linux": ["a", {"host": "b", "slots": 3}], "riscv64-linux": "localhost"}`)
	must(t, err)
	pools, err := hosts.Pools([]string{"s390x-linux"}, []string{"s390x-linux=b", "s390x-linux=c"})
	if want := (Pool{{Name: "b", Slots: 3}, {Name: "c", Slots: 1}}); !reflect.DeepEqual(pools["s390x-linux"], want) ||
		len(pools) != 1 {
		t.Errorf("%+v, %v", pools, err)
	}
	_, err = hosts.Pools([]string{LocalPlatform()}, nil)
	refused(t, err, api.NoVenue, "no host for "+LocalPlatform())
	_, err = hosts.Pools([]string{"riscv64-linux"}, nil)
	refused(t, err, api.NoVenue, "cannot stand for riscv64-linux")
	for _, pin := range []string{"b", "linux=b", "s390x-linux=", "s390x-linux=-v"} {
		_, err = hosts.Pools(nil, []string{pin})
		refused(t, err, api.BadInput, fmt.Sprintf("host pin %q", pin))
	}
}
