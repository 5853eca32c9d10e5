package mask

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// secretsWithin returns the secrets inside a value, whatever its own name: fields of JSON,
// passwords in addresses, and settings of a connection string, a query or a program's options.
func secretsWithin(name, value string) []string {
	var document any
	if strings.HasPrefix(strings.TrimSpace(value), "{") && json.Unmarshal([]byte(value), &document) == nil {
		return secretFields("", document)
	}
	var secrets []string
	for _, written := range slices.Concat(addressPasswords(name, value), secretSettings(value)) {
		secrets = append(secrets, written)
		// Go's decoders differ only in what they make of a "+".
		for _, unescape := range []func(string) (string, error){url.PathUnescape, url.QueryUnescape} {
			if plain, err := unescape(written); err == nil && plain != written {
				secrets = append(secrets, plain)
			}
		}
	}
	return secrets
}

func secretFields(name string, value any) (secrets []string) {
	switch value := value.(type) {
	case string:
		// Credentials list public addresses, such as token_uri, beside the secrets.
		if words := wordsOf(name); len(words) > 1 && slices.Contains([]string{"URI", "URL"}, words[len(words)-1]) &&
			!slices.Contains(words, "WEBHOOK") {
			return secretsWithin(name, value)
		}
		return secretsOf(name, value)
	case []any:
		for _, item := range value {
			secrets = append(secrets, secretFields(name, item)...)
		}
	case map[string]any:
		for field, item := range value {
			secrets = append(secrets, secretFields(field, item)...)
		}
	}
	return secrets
}

// minToken is the length from which the user of a web address is taken for a token, in bytes.
const minToken = 20

var patterns = sync.OnceValue(func() (p struct{ portAndPath, mysql, setting, option, header *regexp.Regexp }) {
	p.portAndPath = regexp.MustCompile(`^\d{2,5}/`)
	p.mysql = regexp.MustCompile(`@(tcp[46]?\(|unix\(|\(|/)`)
	// A value is quoted, or is in braces as in ODBC, or goes up to a separator.
	p.setting = regexp.MustCompile(`([\w.-]+) ?= ?(?:'([^']*)'|"([^"]*)"|\{([^}]*)\}|([^&;\s]*))`)
	p.option = regexp.MustCompile(`--([\w-]+) +(?:'([^']*)'|"([^"]*)"|([^-\s]\S*))`)
	p.header = regexp.MustCompile(`(?i)\b(authorization): *(?:\w+ )?([^\s'"]+)`)
	return p
})

// addressPasswords finds the password of scheme://user:password@host and of user:password@tcp(host),
// and the token of https://token@host.
func addressPasswords(name, value string) (secrets []string) {
	if !strings.Contains(value, "@") {
		return nil
	}
	parts := strings.Split(value, "://")
	if len(parts) == 1 && (AddressName(name) || patterns().mysql.MatchString(value)) {
		return userSecrets(value, false)
	}
	for i, rest := range parts[1:] {
		rest, _, _ = strings.Cut(rest, "\n")
		web := strings.HasSuffix(strings.TrimSuffix(parts[i], "s"), "http")
		secrets = append(secrets, userSecrets(rest, web)...)
	}
	return secrets
}

// userSecrets reads what follows an address's scheme. People do not escape
// their passwords, so each "@" could be the one that ends it.
func userSecrets(address string, web bool) (secrets []string) {
	for _, at := range []int{strings.Index(address, "@"), strings.LastIndex(address, "@")} {
		if at < 0 {
			return nil
		}
		user, password, _ := strings.Cut(address[:at], ":")
		if strings.ContainsAny(user, "/ ") || web && patterns().portAndPath.MatchString(password) {
			continue // the "@" is in the path, or after the address
		}
		if web && len(user) >= minToken {
			secrets = append(secrets, user)
		}
		secrets = append(secrets, password)
		// A password that is too short to mask wherever it stands is still masked beside its user.
		if password != "" && len(password) < MinLength && password != user {
			secrets = append(secrets, address[:at])
		}
	}
	return secrets
}

// secretSettings finds the values of secret-looking name=value, --name value, and Authorization: value.
func secretSettings(text string) (secrets []string) {
	if !strings.ContainsAny(text, "= ") {
		return nil
	}
	for _, pattern := range []*regexp.Regexp{patterns().setting, patterns().option, patterns().header} {
		for _, found := range pattern.FindAllStringSubmatch(text, -1) {
			secrets = append(secrets, settingSecrets(found[1], strings.Join(found[2:], ""))...)
		}
	}
	// Between the semicolons of a connection string, a value may have spaces.
	if strings.Contains(text, ";") {
		for setting := range strings.SplitSeq(text, ";") {
			name, value, _ := strings.Cut(setting, "=")
			secrets = append(secrets, settingSecrets(name, value)...)
		}
	}
	return secrets
}

func settingSecrets(name, value string) []string {
	lower := strings.ToLower(name) // here PWD is no folder
	signsAddress := slices.Contains([]string{"sig", "x-amz-signature", "x-goog-signature"}, lower)
	if signsAddress || SecretName(lower) || SecretName(name) {
		return []string{value}
	}
	return secretSettings(value) // as in --define=password=x
}

// decodeText decodes base64, if that gives text.
func decodeText(value string) (string, bool) {
	decoded, err := base64.StdEncoding.DecodeString(value)
	text := string(decoded)
	binary := !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsPrint(r) && !unicode.IsSpace(r)
	})
	return text, err == nil && len(text) >= MinLength && !binary
}
