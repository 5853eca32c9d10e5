package mask

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// spellings gives the ways in which programs commonly print a secret, none of which has a line break.
func spellings(secret string) []string {
	var all []string
	for line := range strings.Lines(secret) {
		line = strings.TrimSpace(line)
		if ordinary(line) {
			continue
		}
		all = append(all, line)
		if strings.ContainsFunc(line, func(r rune) bool { return !isLetterOrDigit(r) }) {
			all = slices.Concat(all, forShells(line), forStrings(line), forMarkup(line), forURLs(line))
		}
	}
	if len(all) == 0 {
		return nil
	}
	return append(all, inBase64(secret)...)
}

func isLetterOrDigit(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

// escape rewrites the characters that are picked.
func escape(text string, picked func(rune) bool, rewrite func(rune) string) string {
	var out strings.Builder
	for _, r := range text {
		if picked(r) {
			out.WriteString(rewrite(r))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// backslashed puts a backslash before each of the special characters.
func backslashed(text, special string) string {
	picked := func(r rune) bool { return strings.ContainsRune(special, r) }
	return escape(text, picked, func(r rune) string { return `\` + string(r) })
}

func notASCII(r rune) bool { return r >= utf8.RuneSelf }

// eachByte writes a character's bytes in a format.
func eachByte(format string) func(rune) string {
	return func(r rune) (out string) {
		for _, b := range []byte(string(r)) {
			out += fmt.Sprintf(format, b)
		}
		return out
	}
}

var apostrophes = regexp.MustCompile(`'+`)

// forDash spells text as dash's export -p does, which opens no new quote after a last apostrophe.
func forDash(text string) string {
	return strings.TrimSuffix(apostrophes.ReplaceAllString(text, `'"$0"'`), "'")
}

// tildes escapes a tilde where bash would expand it.
var tildes = strings.NewReplacer(":~", `:\~`, "=~", `=\~`)

func forShells(text string) []string {
	word := backslashed(text, " !\"$&'()*,;<>?[\\]^`{|}")
	return []string{
		forDash(text),
		word,                                   // printf %q
		tildes.Replace(word),                   // the same, in a newer bash
		strings.ReplaceAll(text, "'", `'\''`),  // set -x
		strings.ReplaceAll(text, "'", `'"'"'`), // Python's shlex
		backslashed(text, "\"$`\\"),            // bash's export -p
		escape(backslashed(text, `'\`), notASCII, eachByte(`\%03o`)), // $'…', where the locale has no UTF-8
	}
}

// forStrings spells text as it is inside the quotes of JSON or a programming language.
func forStrings(text string) []string {
	unicodeEscape := func(r rune) (out string) {
		for _, unit := range utf16.Encode([]rune{r}) {
			out += fmt.Sprintf(`\u%04x`, unit)
		}
		return out
	}
	quoted := strconv.Quote(text)
	quoted = quoted[1 : len(quoted)-1]
	ascii := escape(quoted, notASCII, unicodeEscape)
	markup := func(r rune) bool { return strings.ContainsRune("<>&", r) }
	return []string{
		quoted,
		ascii,                                 // Python's JSON
		backslashed(ascii, "/"),               // PHP's
		escape(quoted, markup, unicodeEscape), // Go's
		backslashed(quoted, `"\`),             // JSON inside JSON
		backslashed(text, `'\`),               // Python's repr
		backslashed(text, `\`),                // the same, when it can choose quotes that need no escape
	}
}

// forMarkup spells text as it is in XML or HTML, whose writers agree on everything but quotes.
func forMarkup(text string) []string {
	var all []string
	for _, quotes := range [][2]string{
		{`"`, "'"},           // between tags
		{"&quot;", "'"},      // in an attribute
		{"&quot;", "&apos;"}, // XML's own names
		{"&quot;", "&#39;"},  // jq and Ruby
		{"&quot;", "&#039;"}, // PHP
		{"&quot;", "&#x27;"}, // Python
		{"&#34;", "&#39;"},   // Go
	} {
		escaper := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, quotes[0], "'", quotes[1])
		all = append(all, escaper.Replace(text))
	}
	return all
}

func forURLs(text string) []string {
	percentEncoded := func(kept string) string {
		picked := func(r rune) bool { return !isLetterOrDigit(r) && !strings.ContainsRune(kept, r) }
		return escape(text, picked, eachByte("%%%02X"))
	}
	return []string{
		url.QueryEscape(text),
		url.PathEscape(text),
		url.User(text).String(),
		percentEncoded("-_.~"),      // curl and jq
		percentEncoded("-_.~/"),     // Python's quote
		percentEncoded("-_.~!*'()"), // JavaScript's encodeURIComponent
	}
}

// inBase64 spells a secret that was encoded by itself, or as a part of something longer such as user:password.
func inBase64(secret string) []string {
	var all []string
	for _, whole := range []string{secret, secret + "\n"} {
		encoded := base64.StdEncoding.EncodeToString([]byte(whole))
		for _, width := range []int{76, 64} { // where base64 and openssl break their lines
			for line := range slices.Chunk([]byte(encoded), width) {
				all = append(all, string(line))
			}
		}
		all = append(all, encoded)
	}
	// Three bytes make four characters, so a secret has three spellings, by what comes
	// before it. The characters at its ends also depend on its neighbours, and are left out.
	for before := range 3 {
		data := []byte(strings.Repeat(" ", before) + secret)
		start, end := (before*8+5)/6, len(data)*8/6
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
			all = append(all, encoding.EncodeToString(data)[start:end])
		}
	}
	return slices.DeleteFunc(all, func(spelling string) bool { return len(spelling) < MinLength })
}
