package justfile

import (
	"strconv"
	"strings"
)

// quote writes text as a just string on one line.
func quote(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace(text) + `"`
}

func quoteList(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = quote(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// unquote is the value of a one-line string without a prefix.
func unquote(literal string) string {
	if literal[0] == '\'' {
		return strings.Trim(literal, "'")
	}
	if strings.HasPrefix(literal, `"""`) {
		literal = literal[2 : len(literal)-2]
	}
	var out strings.Builder
	rest := literal[1 : len(literal)-1]
	for {
		plain, escaped, _ := strings.Cut(rest, `\`)
		out.WriteString(plain)
		if escaped == "" {
			return out.String()
		}
		text, length := unescape(escaped)
		out.WriteString(text)
		rest = escaped[length:]
	}
}

// unescape reads what follows a backslash, and says how many bytes that took.
func unescape(escaped string) (text string, length int) {
	switch escaped[0] {
	case 'n':
		return "\n", 1
	case 'r':
		return "\r", 1
	case 't':
		return "\t", 1
	}
	if code, _, closed := strings.Cut(escaped, "}"); closed && strings.HasPrefix(code, "u{") {
		character, _ := strconv.ParseInt(code[2:], 16, 32) // just has accepted it
		return string(rune(character)), len(code) + 1
	}
	return escaped[:1], 1
}

// unquoteAll gives the items of a value as just's show() writes it.
func unquoteAll(shown string) []string {
	items := []string{}
	for _, t := range (&scanner{text: shown}).tokens("\x00") {
		if t.isString() {
			items = append(items, unquote(t.text))
		}
	}
	return items
}
