package workspace_test

import (
	"testing"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/odutest"
)

func TestAPackedFileThatHoldsASecretIsWithheld(t *testing.T) {
	t.Parallel()
	odutest.Need(t, "python3", "gzip", "xz")
	w := odutest.New(t)
	w.Setenv("API_TOKEN", "correct-horse-battery")
	repo := w.Justfile(`
		[metadata("odu:artifact=out", "odu:copy=private")]
		ci:
		    mkdir out; (seq 500; echo $API_TOKEN; echo $API_TOKEN) >secret; seq 500 >plain
		    gzip -c secret >out/a.gz; python3 -m zipfile -c out/b.zip secret; tar czf out/c.tgz -C out b.zip; rm secret
		    python3 -m zipfile -c out/d.zip plain; tar czf out/e.tgz -C out d.zip; head -c 99 out/d.zip >out/f.zip
		    echo "<!DOCTYPE html><script>data:application/zip;base64,$(base64 <out/b.zip | tr -d '\n')<" >out/g.html
		    tar cJf out/h.txz -C out a.gz; tar cJf out/i.txz plain; tar czf out/j.tgz plain private
	`)
	repo.Write(".git/info/exclude", "private\n")
	repo.Write("private", "mine\n")
	run := repo.Run(api.StartInput{NoStrict: true})
	w.Odu(repo.Dir, "artifacts", "--to", w.Dir+"/to")
	odutest.Same(t, "kept", sh(w, w.Dir, "ls to/out"), "d.zip\ne.tgz\ni.txz\n")
	contains(t, "the patch's note", run.Changes.Withheld, "out/a.gz: it holds a secret")
}
