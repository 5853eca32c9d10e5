package main

import "fmt"

// filesBack measures odu artifacts, diff, apply and shell, on a small and a large input each.
func filesBack(b *bench) {
	for _, size := range []struct{ files, kib int }{{10, 1}, {b.size(5000, 100), 4}, {1, b.size(200_000, 2000)}} {
		artifacts(b, size.files, size.kib)
	}
	for _, changed := range []int{1, b.size(3000, 100)} {
		changes(b, changed)
	}
}

func artifacts(b *bench, files, kib int) {
	name := fmt.Sprintf("artifacts-%d-%d", files, kib)
	made := fmt.Sprintf("%s/%s-made", b.Root, name)
	b.sh(b.Root, fmt.Sprintf("mkdir %s && head -c %dK /dev/urandom | split -a4 -b %dK - %[1]s/", made, files*kib, kib))
	dir := b.repo(name, map[string]string{
		".gitignore": "out\n",
		"justfile": fmt.Sprintf("[metadata(\"odu:artifact=out\")]\nci:\n    cp -r %s out\nplain:\n    cp -r %[1]s out\n",
			made),
	})
	work := fmt.Sprintf("artifacts, %d × %d KiB", files, kib)
	b.compare("A run with "+work, 5, b.oduSide(dir, "run", "--root", "ci"), b.oduSide(dir, "run", "--root", "plain"))

	b.odu(dir, "run")
	sides := []side{b.oduSide(dir, "artifacts", "--to", "../to"), b.shSide("`cp -r`", 0, dir, "exec cp -r "+made+" ../to")}
	for i := range sides {
		sides[i].before = func() { b.sh(dir, "rm -rf ../to") }
	}
	b.compare("Copy out "+work, 5, sides...)
}

func changes(b *bench, changed int) {
	format := fmt.Sprintf("git ls-files | grep -vi 'justfile\\|taskfile' | head -n %d | xargs sed -i '1s/^/x/'", changed)
	dir := b.repo(fmt.Sprint("changes-", changed), withSources(oneRecipe(format), 3000))
	b.odu(dir, "run")
	b.write("patch", b.odu(dir, "diff"))
	work := fmt.Sprintf("changes to %d of 3,000 files", changed)
	b.compare("Print "+work, 11, b.oduSide(dir, "diff"), b.shSide("`cat`", 0, dir, "exec cat ../patch"))
	b.compare("A shell after "+work, 11,
		b.oduSide(dir, "shell", "ci", "--", "true"), b.shSide("`just --command`", 0, dir, "exec just --command true"))
	sides := []side{b.oduSide(dir, "apply"), b.shSide("`git apply`", 0, dir, "exec git apply ../patch")}
	for i := range sides {
		sides[i].before = func() { b.sh(dir, "git checkout -q .") }
	}
	b.compare("Apply "+work, 5, sides...)
}
