package mask

import (
	"regexp"
	"strings"
)

// just has a dialect of its own, which Go's dotenv libraries do not share: what
// they make of a "$", a backslash or two quoted parts is not what a recipe gets.
var (
	assignment = regexp.MustCompile(`(?m)^[\s\x{feff}]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*`)
	// A name without braces has no "_", and the character that ends it is plain, even a quote or a space.
	reference = regexp.MustCompile(`^\$(?:\{([^}\n]*)\}|([\pL\pN]*)([^$\r\n]?))`)
)

// readDotenv gives visit each variable of a dotenv file twice: with the value
// that just gives it, and as it is written, which is how just quotes a bad line.
func readDotenv(content string, env map[string]string, visit func(name, value string)) {
	earlier := map[string]string{}
	lookup := func(name string) string {
		if value, ok := env[name]; ok {
			return value
		}
		return earlier[name]
	}
	for {
		at := assignment.FindStringSubmatchIndex(content)
		if at == nil {
			return
		}
		name := content[at[2]:at[3]]
		content = content[at[1]:]
		value, length := dotenvValue(content, lookup)
		earlier[name] = value
		visit(name, value)

		line, _, _ := strings.Cut(content, "\n")
		line, _, _ = strings.Cut(" "+line, " #")
		visit(name, strings.Trim(strings.TrimSpace(line), `"'`))
		content = content[length:]
	}
}

// dotenvValue reads the value that text starts with. After a quote that is
// never closed it has taken nothing, so that the lines below are still read.
func dotenvValue(text string, lookup func(string) string) (_ string, length int) {
	if strings.HasPrefix(text, "#") {
		return "", 0
	}
	var value strings.Builder
	var quote byte
	for ; length < len(text); length++ {
		switch c := text[length]; {
		case quote != 0 && c == quote:
			quote = 0
		case quote == '\'':
			value.WriteByte(c)
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case quote == 0 && strings.IndexByte(" \t\r\n", c) >= 0:
			return value.String(), length
		case c == '$':
			found := reference.FindStringSubmatch(text[length:])
			value.WriteString(lookup(found[1]+found[2]) + found[3])
			length += len(found[0]) - 1
		case c == '\\' && length+1 < len(text):
			length++
			c = text[length]
			if c == 'n' {
				c = '\n'
			}
			value.WriteByte(c)
		default:
			value.WriteByte(c)
		}
	}
	if quote != 0 {
		return "", 0
	}
	return value.String(), length
}
