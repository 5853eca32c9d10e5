package justfile_test

import (
	"strings"
	"testing"
)

func TestWhatABacktickLeftInTheBackgroundCanStillWrite(t *testing.T) {
	const server = "(until [ -e asked ]; do sleep 0.05; done; trap '' PIPE; echo log >&2; echo $? >answer) >/dev/null &"
	j := project(t, "justfile", "v := `"+server+"`\n"+
		"ci:\n  @touch asked; until [ -s answer ]; do sleep 0.05; done; cat answer\n")
	if got := runAll(t, j); got != "0\n" {
		t.Errorf("its write ended with %q", got)
	}
}

func TestASecretParameterNeedsNoFolderForScripts(t *testing.T) {
	asUnderJust(t, "justfile", "set tempdir := 'absent'\nci token='t':\n  @echo {{token}}\n")
	asUnderJust(t, "justfile", "set tempdir := 'd'\nci token='t':\n  #!/bin/sh\n  ls d | wc -l\n", "d/f", "")
}

func TestABadDotenvLineKeepsItsValueToItself(t *testing.T) {
	j := project(t, "justfile", "set dotenv-command := 'cat e'\nci:\n  @true\n", "e", "API_TOKEN=\"correct-horse\n")
	_, err := load(t, newest(t, j)).Runner(t.Context(), t.TempDir())
	wantRefusal(t, err, "API_TOKEN=***")
	if strings.Contains(err.Error(), "horse") {
		t.Errorf("got %v", err)
	}
}

func TestACommandMaySingleOutAnyShard(t *testing.T) {
	j := project(t, "justfile", "v := `sh outer`\n[metadata('odu:shard=4')]\nci:\n  @echo {{v}}\n",
		"outer", "sh inner", "inner", `if [ "$ODU_SHARD_INDEX" = 2 ]; then echo slow; else echo quick; fi`)
	l := load(t, j)
	argv, env := command(t, runner(t, l), l.Graph.Tasks[0])
	if out, err := execute(t.Context(), j, argv, append(env, "ODU_SHARD_INDEX=2")); out != "slow\n" {
		t.Errorf("got %q, %v", out, err)
	}
}
