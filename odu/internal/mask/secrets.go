package mask

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/joho/godotenv"
)

// MinLength is the shortest value that is masked, in bytes.
const MinLength = 8

// Secrets returns the strings to mask, given NAME=VALUE pairs and the paths of
// dotenv files, which need not exist. They are:
//
//   - the value of a variable with a secret-looking name: see secretName;
//   - the password of a URL in any variable.
//
// Each line of a value counts by itself, also when quoted or escaped for a URL.
// A line is left alone when it is shorter than MinLength, a well-known
// placeholder such as "postgres", a PEM boundary, or the absolute path of a file.
func Secrets(env []string, dotenvFiles []string) []string {
	var secrets []string
	add := func(value string) {
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); !ordinary(line) {
				quoted := strconv.Quote(line)
				secrets = append(secrets, line, quoted[1:len(quoted)-1], url.QueryEscape(line))
			}
		}
	}
	consider := func(name, value string) {
		if secretName(name) {
			add(value)
		}
		for _, password := range urlPasswords(value) {
			add(password)
			if plain, err := url.PathUnescape(password); err == nil {
				add(plain)
			}
		}
	}
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		consider(name, value)
	}
	for _, path := range dotenvFiles {
		content, err := os.ReadFile(path)
		if err != nil {
			continue // then just cannot load it either
		}
		// Each line is also read alone: one that only just's parser accepts
		// must not unmask the others.
		for _, text := range append(strings.Split(string(content), "\n"), string(content)) {
			values, _ := godotenv.Unmarshal(text)
			for name, value := range values {
				consider(name, value)
			}
		}
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}

// secretName reports whether a name, in any case, has a word that ends in
// TOKEN, SECRET, PASSWORD and the like or is KEY, PASS, AUTH and the like,
// unless its last word says that it only names or locates the secret.
func secretName(name string) bool {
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

// urlPasswords returns each password in scheme://user:password@host, as written.
func urlPasswords(value string) (passwords []string) {
	for _, rest := range strings.Split(value, "://")[1:] {
		if end := strings.IndexAny(rest, "/ \n"); end >= 0 {
			rest = rest[:end]
		}
		if _, password, ok := strings.Cut(rest[:max(0, strings.LastIndexByte(rest, '@'))], ":"); ok {
			passwords = append(passwords, password)
		}
	}
	return passwords
}
