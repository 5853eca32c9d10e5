package workspace

import "github.com/odu-ci/odu/odu/internal/repo/mirror"

// The commands that run lfsFilter, which is written to .git/odu-lfs.
const (
	lfsSmudge = "sh .git/odu-lfs smudge %f"
	lfsClean  = "sh .git/odu-lfs clean %f"
)

// lfsFilter stands in for git-lfs, which a host need not have and which would
// turn to the network. A file that is no pointer passes through.
const lfsFilter = `read -r objects <.git/objects/info/alternates
locate() {
	read -r line && [ "$line" = "` + mirror.LFSHeader + `" ] && read -r line || return
	oid=${line#oid sha256:} && [ ${#oid} = 64 ] || return
	rest=${oid#??}
	echo "$objects/../lfs/objects/${oid%"$rest"}/${rest%"${rest#??}"}/$oid"
}
if [ "$1" = smudge ]; then
	file=$(locate) && exec cat "$file"
	cat >/dev/null
	exec git cat-file blob "HEAD:$2"
fi
file=$(git cat-file blob ":0:$2" 2>/dev/null | locate) && cmp -s "$file" "./$2" || exec cat
cat >/dev/null
exec git cat-file blob ":0:$2"
`
