package fleet_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestFilesComeBackFromEachShardOverSSH(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	newBox(t, w)
	pool(w, `{"host": "box", "slots": 2}`)
	repo := w.Repo(map[string]string{".gitignore": "out\n", "source": "old\n", "justfile": odutest.Dedent(`
		[metadata("ci")]
		ci: update
		format:
		    echo new >source
		[metadata("odu:shard=2", "odu:artifact=out/*")]
		update: format
		    mkdir -p out; git branch --show-current >out/$ODU_SHARD_INDEX; echo x >snapshot$ODU_SHARD_INDEX
	`)})
	final := passes(w, repo.Start(api.StartInput{}).RunID)
	odutest.Same(t, "the changes", *final.Changes, api.Changes{Files: 3, Paths: []string{"snapshot0", "snapshot1",
		"source"}})

	w.Exits(0, repo.Dir, "apply")
	odutest.Same(t, "the checkout", repo.Git("status", "--porcelain"), "M source\n?? snapshot0\n?? snapshot1")
	w.Exits(0, repo.Dir, "artifacts", "update", "--to", w.Dir)
	for _, shard := range []string{"0", "1"} {
		branch, err := os.ReadFile(filepath.Join(w.Dir, "out", shard))
		odutest.Check(t, err)
		odutest.Same(t, "the host's branch", string(branch), "main\n")
	}
}

func TestAShellOpensWhereAShardFailedOverSSH(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	b := newBox(t, w)
	pool(w, `{"host": "box", "slots": 2}`)
	repo := w.Justfile(`
		[metadata("ci", "odu:shard=2")]
		ci:
		    echo "left by $ODU_SHARD_INDEX" >left; test $ODU_SHARD_INDEX = 0
	`)
	repo.Run(api.StartInput{})
	shell := w.Exits(3, repo.Dir, "shell", "--", "sh", "-c", `cat left; echo "$ODU_SHARD_INDEX $HOME"; exit 3`)
	odutest.Same(t, "the output", shell.Stdout, "left by 1\n1 "+b.Home+"\n")
}

func TestAShellOnAnExecHostSaysWhatToDoInstead(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	pool(w, newMachine(w, "queue").entry)
	repo := w.Justfile("ci:\n    false\n")
	repo.Run(api.StartInput{})
	odutest.Says(t, w.Exits(1, repo.Dir, "shell").Stderr, "on-queue", "/workspaces/", "=localhost")
}

func TestAnExecHostInheritsFromTheCallerAndItsVariablesNameItsWorkspace(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	pool(w, `{"host": "here", "exec": ["env"], "passEnv": ["SOURCES"]}`)
	repo := w.Repo(map[string]string{
		"src/a": "", "justfile": "ci:\n    @umask; ulimit -Sn; test $SOURCES = $PWD/src\n",
	})
	script := `(umask 077; odu web) && umask 027 && ulimit -Sn 500 && SOURCES=$PWD/src odu run`
	if result := w.Run(w.Command(repo.Dir, "sh", "-c", script)); result.Code != 0 {
		t.Fatal(result)
	}
	odutest.Same(t, "the output", w.Exits(0, repo.Dir, "logs", "ci").Stdout, "0027\n500\n")
}
