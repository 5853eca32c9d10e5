package justfile

import "strings"

// token is a name, a whole string with its quotes and prefix, ":=", "::", or one other character.
type token struct {
	text       string
	start, end int
	depth      int // how many brackets are open around it
}

func (t token) isString() bool {
	return strings.HasSuffix(t.text, `"`) || strings.HasSuffix(t.text, "'")
}

func (t token) isBacktick() bool { return strings.HasSuffix(t.text, "`") }

func (t token) isName() bool { return isNameByte(t.text[0]) && !t.isString() }

// scanner finds where things are in a justfile that just has already accepted.
// It gives them no meaning: that comes from just's dump.
type scanner struct {
	text       string
	at         int
	statements []statement
	// interpolated are the tokens between {{ and }}, in bodies and in format strings.
	interpolated []token
	// hasExpansion is set by an x"…" string.
	hasExpansion bool
	// calls are the calls with no argument, wherever they are; text is the function's name.
	calls []token
}

func scan(text string) *scanner {
	s := &scanner{text: text}
	s.skip("\ufeff")
	for s.at < len(text) {
		if c := text[s.at]; c == ' ' || c == '\t' {
			s.template("\n", false) // a line of a recipe's body
			continue
		}
		tokens := s.tokens("\n")
		if len(tokens) > 0 {
			s.statements = append(s.statements, tokens)
		}
	}
	return s
}

// skip passes over prefix if it comes next, and reports whether it did.
func (s *scanner) skip(prefix string) bool {
	found := strings.HasPrefix(s.text[s.at:], prefix)
	if found {
		s.at += len(prefix)
	}
	return found
}

// template passes over text with {{interpolations}}, up to and including end.
func (s *scanner) template(end string, escapes bool) {
	for s.at < len(s.text) && !s.skip(end) {
		switch {
		case s.skip("{{{{"):
		case s.skip("{{"):
			tokens := s.tokens("}}")
			s.interpolated = append(s.interpolated, tokens...)
		default:
			s.step(escapes)
		}
	}
}

// step passes over one byte, or with escapes over a backslash and the byte after it.
func (s *scanner) step(escapes bool) {
	if escapes && s.text[s.at] == '\\' {
		s.at++
	}
	s.at = min(s.at+1, len(s.text))
}

// tokens reads up to and including the first end that is outside brackets.
func (s *scanner) tokens(end string) []token {
	var all []token
	for depth := 0; s.at < len(s.text) && (depth > 0 || !s.skip(end)); {
		start, c := s.at, s.text[s.at]
		switch {
		case s.skip("\\\n"), s.skip("\\\r\n"):
			continue
		case strings.IndexByte(" \t\r\n", c) >= 0:
			s.at++
			continue
		case c == '#':
			comment, _, _ := strings.Cut(s.text[s.at:], "\n")
			s.at += len(comment)
			continue
		case s.quoted(), s.skip(":="), s.skip("::"):
		case isNameByte(c):
			for s.at < len(s.text) && isNameByte(s.text[s.at]) {
				s.at++
			}
		default:
			s.at++
		}
		if strings.IndexByte(")]}", c) >= 0 {
			depth--
		}
		all = append(all, token{s.text[start:s.at], start, s.at, depth})
		if strings.IndexByte("([{", c) >= 0 {
			depth++
		}
		if n := len(all); c == ')' && n >= 3 && all[n-2].text == "(" {
			s.calls = append(s.calls, token{text: all[n-3].text, start: all[n-3].start, end: s.at})
		}
	}
	return all
}

func isNameByte(c byte) bool {
	return c == '_' || c == '-' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// quoted passes over a string or a backtick, if one starts here.
func (s *scanner) quoted() bool {
	start := s.at
	format := s.skip("f")
	expanded := !format && s.skip("x")
	for _, quote := range []string{`"""`, "'''", "```", `"`, "'", "`"} {
		if !s.skip(quote) {
			continue
		}
		s.hasExpansion = s.hasExpansion || expanded
		if format && quote[0] != '`' {
			s.template(quote, quote[0] == '"')
			return true
		}
		for s.at < len(s.text) && !s.skip(quote) {
			s.step(quote[0] == '"')
		}
		return true
	}
	s.at = start
	return false
}
