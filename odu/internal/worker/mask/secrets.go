package mask

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// MinLength is the shortest value that is masked, in bytes.
const MinLength = 8

var (
	// htmlSafe escapes what Go's JSON does, beyond what it must.
	htmlSafe  = strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`)
	camelCase = regexp.MustCompile(`[a-z][A-Z]`)
)

// Secrets returns the strings to mask, given NAME=VALUE pairs and the paths of
// dotenv files, which need not exist. They are:
//
//   - the value of a variable with a secret-looking name: see secretName;
//   - a secret inside any variable: see secretsWithin.
//
// Each line of a value counts by itself, also when quoted or escaped for a URL.
// A line is left alone when it is shorter than MinLength, a well-known
// placeholder such as "postgres" or "${NAME}", a PEM boundary, or the absolute path of a file.
func Secrets(env []string, dotenvFiles []string) []string {
	var secrets []string
	add := func(value string) {
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); !ordinary(line) {
				secrets = append(secrets, line, url.QueryEscape(line))
				for _, quoted := range []string{strconv.Quote(line), strconv.QuoteToASCII(line), htmlSafe.Replace(strconv.Quote(line))} {
					secrets = append(secrets, quoted[1:len(quoted)-1])
				}
			}
		}
	}
	consider := func(name, value string) {
		if secretName(name) {
			add(value)
			if scheme, token, _ := strings.Cut(value, " "); slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(scheme)) {
				add(token)
			}
		}
		for _, secret := range secretsWithin(value) {
			add(secret)
			if plain, err := url.PathUnescape(secret); err == nil {
				add(plain)
			}
		}
	}
	values := map[string]string{}
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
		consider(name, value)
	}
	for _, path := range dotenvFiles {
		if content, err := os.ReadFile(path); err == nil { // else just cannot load it either
			readDotenv(string(content), values, consider)
		}
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}

// secretName reports whether a name, in any case, has a word that ends in
// TOKEN, SECRET, PASSWORD and the like or is KEY, PASS, AUTH and the like,
// unless its last word says that it only names or locates the secret.
func secretName(name string) bool {
	name = camelCase.ReplaceAllStringFunc(name, func(hump string) string { return hump[:1] + "_" + hump[1:] })
	words := strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return r < 'A' || r > 'Z' })
	if len(words) == 0 || slices.Contains(words, "PUBLIC") {
		return false
	}
	switch words[len(words)-1] {
	case "FILE", "PATH", "DIR", "SOCK", "NAME", "USER", "USERNAME", "HOST", "TYPE", "METHOD":
		return false
	}
	return slices.ContainsFunc(words, func(word string) bool {
		switch word {
		case "KEY", "KEYS", "PASS", "AUTH", "AUTHORIZATION", "PAT", "COOKIE", "WEBHOOK", "JWT":
			return true
		case "PWD":
			return len(words) > 1
		}
		return slices.ContainsFunc(
			[]string{"TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "APIKEY", "ACCESSKEY", "SECRETKEY", "PRIVATEKEY"},
			func(ending string) bool { return strings.HasSuffix(strings.TrimSuffix(word, "S"), ending) })
	})
}

func ordinary(value string) bool {
	if len(value) < MinLength || strings.HasPrefix(value, "-----") && strings.HasSuffix(value, "-----") {
		return true
	}
	if strings.HasPrefix(value, "${") && strings.IndexByte(value, '}') == len(value)-1 {
		return true
	}
	switch strings.ToLower(value) {
	case "password", "postgres", "changeme", "localhost", "development", "production",
		"disabled", "required", "optional", "undefined", "placeholder":
		return true
	}
	if !filepath.IsAbs(value) {
		return false
	}
	_, err := os.Stat(value)
	return err == nil
}

// minToken is the length from which the user of a web address is taken for a token, in bytes.
const minToken = 20

var setting = regexp.MustCompile(`([\w.-]+)=([^&;\s]*)`)

// secretsWithin returns, as written, each password in scheme://user:password@host,
// token in https://token@host, and value of a secret-looking name=value, as in a
// connection string, a query or a program's options.
func secretsWithin(value string) (secrets []string) {
	parts := strings.Split(value, "://")
	for i, rest := range parts[1:] {
		if end := strings.IndexAny(rest, "/ \n"); end >= 0 {
			rest = rest[:end]
		}
		user, password, _ := strings.Cut(rest[:max(0, strings.LastIndexByte(rest, '@'))], ":")
		secrets = append(secrets, password)
		if len(user) >= minToken && strings.HasSuffix(strings.TrimSuffix(parts[i], "s"), "http") {
			secrets = append(secrets, user)
		}
	}
	if !strings.Contains(value, "=") {
		return secrets
	}
	for _, found := range setting.FindAllStringSubmatch(value, -1) {
		if secretName(found[1]) {
			secrets = append(secrets, strings.Trim(found[2], `"'`))
		}
	}
	return secrets
}
