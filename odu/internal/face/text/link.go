package text

import (
	"crypto/rand"
	"net/url"
	"strconv"
	"strings"
	"sync"
)

// maxLink is more than a path takes in a URL.
const maxLink = 16 << 10

// ownLink starts the links that this process makes. A recipe cannot guess it,
// so a Filter can tell them from those in a log.
var ownLink = sync.OnceValue(func() string { return "8;odu=" + rand.Text() + ";" })

// Link makes label open a file, at a line unless that is 0, in a terminal that
// has hyperlinks. It must go through a Filter, which passes it on or drops it.
func Link(label, file string, line int) string {
	target := url.URL{Scheme: "file", Path: file}
	if line > 0 {
		target.Fragment = strconv.Itoa(line)
	}
	return "\x1b]" + ownLink() + target.String() + "\a" + label + "\x1b]" + ownLink() + "\a"
}

// PassLinks makes f pass on the links that Link made.
func (f *Filter) PassLinks() {
	f.parser.SetDataSize(maxLink)
	f.handler.HandleOsc = func(_ int, data []byte) {
		if target, own := strings.CutPrefix(string(data), ownLink()); own {
			f.out = append(f.out, "\x1b]8;;"+target+"\x1b\\"...)
		}
	}
	f.parser.SetHandler(f.handler)
}
