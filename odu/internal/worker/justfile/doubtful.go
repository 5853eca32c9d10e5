package justfile

import (
	"bytes"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/internal/pipeline"
	"github.com/odu-ci/odu/odu/internal/worker/mask"
)

// A secret is known only once just has computed it. What is printed until then may hold it, as when its command
// fails or just quotes a value. So there every word is masked that is long enough to be a secret.

var (
	// ownLine is the place of an error, or a line of the source that it quotes.
	ownLine = regexp.MustCompile(`^[\d ]*(│|——▶)`)
	// quotedReports is what a copy has added to such a line.
	quotedReports = regexp.MustCompile(` \(` + reportRecipe + ` .*`)
	word          = regexp.MustCompile(`\S+`)
	maskedSetting = regexp.MustCompile(`^\w+=` + regexp.QuoteMeta(mask.Replacement) + `$`)
	// justsWords are the long ones of its usual errors.
	justsWords = []string{"argument", "backtick", "environment", "function", "parameter", "variable", "directory"}
)

// maskDoubtful masks each long word of text that neither the justfile has nor just's own messages.
func (l *Loaded) maskDoubtful(text string) string {
	maskWord := func(word string) string {
		bare := strings.Trim(word, "`'\".,:;()[]")
		harmless := len(word) < mask.MinLength || maskedSetting.MatchString(bare)
		if harmless || slices.Contains(justsWords, strings.ToLower(bare)) || l.sources.contain(bare) {
			return word
		}
		return mask.Replacement
	}
	var masked strings.Builder
	for line := range strings.Lines(text) {
		if ownLine.MatchString(line) {
			masked.WriteString(quotedReports.ReplaceAllString(line, ""))
		} else {
			masked.WriteString(word.ReplaceAllStringFunc(line, maskWord))
		}
	}
	return masked.String()
}

func (s *sources) contain(text string) bool {
	for _, files := range s.modules {
		if slices.ContainsFunc(files, func(f *file) bool { return strings.Contains(f.text, text) }) {
			return true
		}
	}
	return false
}

// doubtfulFailure is the message for a failure that may show a secret which is not known yet.
func (r *Runner) doubtfulFailure(failure error) string {
	known := slices.Concat(mask.Secrets(r.just.Env, r.DotenvFiles()), mask.Secrets(r.Fetched, nil))
	return r.maskDoubtful(mask.String(failure.Error(), known)) +
		"\nLong words are masked, since they may be the secret that was being computed. Plain just shows them."
}

// mayShowSecret reports whether a failure to evaluate the variables may come from computing one of the secret ones.
func mayShowSecret(failure error, variables []*variable, secret map[*variable]bool) bool {
	computing := false
	for _, v := range variables {
		quoted := regexp.MustCompile(`│ (export )?` + regexp.QuoteMeta(v.name) + ` *:=`).MatchString(failure.Error())
		unknown := secret[v] && v.uses.Changing() && v.value == nil
		if quoted {
			return unknown
		}
		computing = computing || unknown
	}
	return computing
}

// evaluatedMark is what a node prints for its filter, once just has computed its recipe's parameters.
const evaluatedMark = "odu-has-evaluated-the-parameters\n"

// computesSecrets reports whether a node's own call of just computes a value that looks secret.
func (r *Runner) computesSecrets(recipes []*pipeline.Recipe) bool {
	for _, recipe := range recipes {
		for _, p := range recipe.Parameters {
			if looksSecret(p.Name, pipeline.UsesOf(r.sources, recipe.Module, p.Default)) {
				return true
			}
		}
		for f, i := range r.sources.headers(recipe) {
			if len(r.sources.secretEnvs(recipe.Module, f, i)) > 0 {
				return true
			}
		}
	}
	return slices.ContainsFunc(r.vars.perNodeSeenBy(recipes), func(v *variable) bool { return v.secret })
}

// Filter must get the output of t's Command, after the known secrets are masked. Close does not close w.
func (r *Runner) Filter(t pipeline.Task, w io.Writer) io.WriteCloser {
	r.mu.Lock()
	defer r.mu.Unlock()
	return &filter{loaded: r.Loaded, w: w, active: r.computesSecrets(r.recipesOf(t))}
}

// A filter masks the doubtful words before evaluatedMark, and after it a secret argument that just refuses.
type filter struct {
	loaded            *Loaded
	w                 io.Writer
	active, evaluated bool
	held              []byte // an unfinished line
}

const (
	refusalStart = "error: argument `"
	// maxHeld bounds an unfinished line, in bytes.
	maxHeld = 64 << 10
)

var refusedArgument = regexp.MustCompile("(?i)(" + refusalStart + ").*(` passed to recipe `[^`]*` parameter `([^`]*)`)")

func (f *filter) Write(p []byte) (int, error) {
	if !f.active {
		return f.w.Write(p)
	}
	f.held = append(f.held, p...)
	ready := bytes.LastIndexByte(f.held, '\n') + 1
	rest := f.held[ready:]
	out := f.mask(string(f.held[:ready]))
	mayBeRefusal := strings.HasPrefix(refusalStart, strings.ToLower(string(rest[:min(len(rest), len(refusalStart))])))
	if f.evaluated && !mayBeRefusal || len(rest) > maxHeld {
		out, rest = out+f.mask(string(rest)), nil
	}
	f.held = append(f.held[:0], rest...)
	_, err := io.WriteString(f.w, out)
	return len(p), err
}

func (f *filter) Close() error {
	if len(f.held) == 0 {
		return nil
	}
	_, err := io.WriteString(f.w, f.mask(string(f.held)))
	return err
}

func (f *filter) mask(text string) string {
	before := ""
	if !f.evaluated {
		before, text, f.evaluated = strings.Cut(text, evaluatedMark)
	}
	if strings.Contains(text, "` passed to recipe `") {
		text = refusedArgument.ReplaceAllStringFunc(text, func(line string) string {
			parts := refusedArgument.FindStringSubmatch(line)
			if mask.SecretName(parts[3]) || mask.AddressName(parts[3]) {
				return parts[1] + mask.Replacement + parts[2]
			}
			return line
		})
	}
	return f.loaded.maskDoubtful(before) + text
}
