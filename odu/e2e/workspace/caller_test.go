package workspace_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
	"github.com/odu-ci/odu/surface"
	"github.com/odu-ci/odu/surfaceapp"
)

func TestVariablesThatNameTheCheckoutNameTheWorkspace(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.RepoAt(filepath.Join(w.Dir, "my app"), files{
		"justfile":   ci(`tool; printf '%s\n' "$TOP" "$LIST" "$FLAGS" "$LINKED" "$STAYS" | sed "s|$PWD|WS|g"`),
		".gitignore": ".venv\n", "bin/tool": "#!/bin/sh\necho tested\n", "src/a": "",
	})
	sh(w, repo.Dir, `git branch old; mkdir -p .venv/bin later "../my app copy"; touch later/f; git add later
		git commit -qm later; sed -i s/tested/edited/ bin/tool; ln -s "$PWD" ../link`)
	stays := repo.Dir + "/.venv/bin:" + repo.Dir + " copy:" + repo.Dir + "/absent:/x" + repo.Dir
	w.Setenv("STAYS", stays)
	w.Setenv("PATH", repo.Dir+"/bin:"+w.Env.Get("PATH"))
	w.Setenv("TOP", repo.Dir)
	w.Setenv("LIST", "/usr::"+repo.Dir+"/src/:"+repo.Dir+"/later")
	w.Setenv("FLAGS", "-I"+w.Dir+"/link/src --rc="+w.Dir+"/link/src/a file://"+w.Dir+"/link/bin/*")
	w.Setenv("LINKED", w.Dir+"/link")

	run := repo.Run(api.StartInput{Ref: "old", ExpectedSHA: repo.Git("rev-parse", "old")}).RunID
	odutest.Same(t, "output", w.Log(w.Node(run, "ci").LogKey),
		"tested\nWS\n/usr::WS/src/:WS/later\n-IWS/src --rc=WS/src/a file://WS/bin/*\nWS\n"+stays+"\n")
	contains(t, "the setup log", w.Log(w.Node(run, api.SetupName).LogKey),
		"PATH now names the workspace in place of "+repo.Dir+"/bin", "LINKED now names")
}

func TestAnEditableInstallImportsTheTestedTree(t *testing.T) {
	t.Parallel()
	odutest.Need(t, "python3")
	w := odutest.New(t)
	repo := w.Repo(files{
		"justfile": `
[metadata("ci")]
ci: wait
    @cd /; python -c 'import listed, found, single, linked; print(listed.v, found.v, single.v, linked.v)'
    @cd /; ! python -c 'import added' 2>/dev/null
    @cd /; python -c 'import sys; print(sys.customised)'
wait:
    @gate edited
`,
		".gitignore": ".venv\nbuild\n__pycache__\n", "src/listed/__init__.py": "v = 'tested'\n",
		"found/__init__.py": "v = 'tested'\n", "single.py": "v = 'tested'\n", "lib/linked.py": "v = 'tested'\n",
	})
	site := strings.TrimSpace(sh(w, repo.Dir, `python3 -m venv --without-pip .venv; echo "$PWD"/.venv/lib/*/site-packages
		mkdir -p build/__editable__.c; ln -s "$PWD/lib/linked.py" build/__editable__.c`))
	// These are the three forms that setuptools gives an editable install.
	w.Write(site+"/__editable__.a.pth", repo.Dir+"/src\n")
	w.Write(site+"/__editable__.b.pth", "import __editable___b_finder; __editable___b_finder.install()")
	w.Write(site+"/__editable__.c.pth", repo.Dir+"/build/__editable__.c\n")
	w.Write(site+"/__editable___b_finder.py", strings.ReplaceAll(odutest.Dedent(`
		import importlib.machinery, os, sys
		MAPPING = {'found': 'TOP/found', 'single': 'TOP/single'}
		class Finder:
		    @classmethod
		    def find_spec(cls, name, path=None, target=None):
		        if name in MAPPING:
		            return importlib.machinery.PathFinder.find_spec(name, [os.path.dirname(MAPPING[name])])
		def install():
		    sys.meta_path.append(Finder)
	`), "TOP", repo.Dir))
	w.Write(w.Dir+"/custom/sitecustomize.py", "import sys\nsys.customised = 'customised'\n")
	w.Setenv("PYTHONPATH", w.Dir+"/custom")
	w.Setenv("PATH", repo.Dir+"/.venv/bin:"+w.Env.Get("PATH"))

	edited := w.Gate("edited")
	run := repo.Start(api.StartInput{}).RunID
	sh(w, repo.Dir, `sed -i s/tested/checkout/ src/*/*.py found/*.py single.py lib/*.py; touch src/added.py`)
	edited.Open()
	w.Settle(run)
	odutest.Same(t, "output", w.Log(w.Node(run, "ci").LogKey), "tested tested tested tested\ncustomised\n")
	contains(t, "the setup log", w.Log(w.Node(run, api.SetupName).LogKey), "editable install", "__editable__.b.pth")
}

func TestRecipesInheritFromTheCallerAndNotFromTheService(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	const report = `umask; ulimit -Sn; ulimit -Hn; ulimit -Sf; ulimit -Ss; ulimit -Sc; nice; nproc; ionice; ` +
		`cat /proc/self/oom_score_adj; env | grep -c ODU_CALLER || true`
	odutest.Need(t, "ionice", "taskset")
	repo := w.Repo(files{"justfile": ci(report + "; stat -c %a justfile; head -c 100000 /dev/zero | tr '\\0' '\\n'")})
	sh(w, repo.Dir, `umask 077; ulimit -Sn 300; ulimit -Ss 4096; odu web`)
	for _, caller := range []struct{ prepare, prefix, mode string }{
		{"umask 077; ulimit -Sn 300", "", "600"},
		{"umask 022; ulimit -Sn 900", "", "644"},
		{"umask 002; ulimit -n 40; ulimit -Sf 8; ulimit -Sc 0; echo 500 >/proc/self/oom_score_adj",
			`nice -n 3 ionice -c 3 taskset -c $(taskset -cp $$ | grep -o '[0-9]*$')`, "664"},
	} {
		want := sh(w, repo.Dir, caller.prepare+"; "+caller.prefix+" sh -c '"+report+"'") + caller.mode
		sh(w, repo.Dir, caller.prepare+"; "+caller.prefix+" odu run")
		odutest.Same(t, caller.prepare, strings.TrimSpace(w.Exits(0, repo.Dir, "logs", "ci").Stdout), want)
	}
}

func TestTheSetupLogNamesWhatCannotBeUndone(t *testing.T) {
	t.Parallel()
	odutest.Need(t, "setpriv")
	if err := exec.Command("grep", "-q", "NoNewPrivs:.0", "/proc/self/status").Run(); err != nil {
		t.Skip("this process already has no_new_privs, so the service cannot differ from it")
	}
	w := odutest.New(t)
	repo := w.Justfile(ci("true"))
	sh(w, repo.Dir, `setpriv --no-new-privs odu web; odu run`)
	contains(t, "the setup log", w.Exits(0, repo.Dir, "logs", api.SetupName).Stdout,
		"no_new_privs: recipes get the service's 1, not 0", "odu web --upgrade")
}

func TestARememberedVariableThatNamesWhatIsGoneIsDropped(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	repo := w.Justfile("ci:\n    #!/bin/sh\n    echo \"${XDG_RUNTIME_DIR-unset} ${BUS-unset} $NOT_YET\"\n")
	w.Exits(0, repo.Dir, "web")
	login := filepath.Join(w.Dir, "login")
	w.Write(login+"/bus", "")
	w.Setenv("XDG_RUNTIME_DIR", login)
	w.Setenv("BUS", "unix:path="+login+"/bus,guid=1")
	w.Setenv("NOT_YET", w.Dir+"/cache")
	repo.Run(api.StartInput{})
	odutest.Check(t, os.RemoveAll(login))

	browser := surface.NewClient(surfaceapp.Dial(w.Origin))
	defer browser.Close()
	started, err := api.RunStart.Call(w.Context(), browser, repo.Input(api.StartInput{}))
	odutest.Check(t, err)
	w.Settle(started.RunID)
	odutest.Same(t, "output", w.Log(w.Node(started.RunID, "ci").LogKey), "unset unset "+w.Dir+"/cache\n")
	contains(t, "the setup log", w.Log(w.Node(started.RunID, api.SetupName).LogKey), "is gone: XDG_RUNTIME_DIR BUS")
}

func TestAPythonThatImportsAnUntestedFileGivesNoVerdict(t *testing.T) {
	t.Parallel()
	odutest.Need(t, "python3")
	w := odutest.New(t)
	repo := w.Repo(files{
		"justfile": "[metadata('ci')]\nci: isolated replaced added\nisolated:\n  python -I -c 'import app'\n" +
			"replaced:\n  PYTHONPATH=tests python -c 'import app'\nadded:\n  PYTHONPATH=$PYTHONPATH:x python -c 'import app'\n",
		".gitignore": ".venv\n__pycache__\n", "src/app.py": "",
	})
	sh(w, repo.Dir, `python3 -m venv --without-pip .venv; cd .venv/lib/*/site-packages; echo "$OLDPWD/src" >app.pth`)
	w.Setenv("PATH", repo.Dir+"/.venv/bin:"+w.Env.Get("PATH"))
	odutest.Same(t, "passed", repo.Run(api.StartInput{}).Passed, true)
	repo.Write("src/app.py", "untested = True\n")
	odutest.Same(t, "statuses", w.Statuses(repo.Run(api.StartInput{Ref: "HEAD"}).RunID),
		statuses{"isolated": api.Errored, "replaced": api.Errored, "added": api.OK})
}
