package main

// addRefs gives a repository 2,000 refs, each at a commit of its own: branches, a remote's and tags.
const addRefs = `awk 'BEGIN {
	split("heads/topic remotes/origin tags", kinds)
	for (i = 0; i < 2000; i++)
		printf "commit refs/%s/n%d\ncommitter A <a@example.invalid> %d +0000\ndata 0\nfrom HEAD^0\n\n",
			kinds[i % 3 + 1], i, 1000000000 + i
}' | git fast-import --quiet`

// manyRefs measures what it costs to give a workspace the checkout's refs.
// Git packs them in a clone and in a gc, and gives each a file of its own in a fetch.
func manyRefs(b *bench) {
	for _, refs := range []struct{ form, script string }{
		{"packed", addRefs + " && git pack-refs --all"},
		{"loose", addRefs},
	} {
		files := withSources(oneRecipe("true"), 3000)
		many, none := b.repo(refs.form, files), b.repo("without-"+refs.form, files)
		b.sh(many, refs.script)
		// Git reads every file again that is as new as its index.
		b.pause(1100)
		b.sh(many, "git status && git -C "+none+" status && sync")
		without := b.oduSide(none, "run")
		without.name, without.goal = "the same with one branch", 1.15
		b.compare("A warm run, 3,000 files, 2,000 "+refs.form+" refs", 41, b.oduSide(many, "run"), without)
	}
}
