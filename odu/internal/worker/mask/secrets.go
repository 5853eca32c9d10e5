package mask

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// MinLength is the shortest value that is masked, in bytes.
const MinLength = 8

// Secrets returns the strings to mask, given NAME=VALUE pairs and the paths of
// dotenv files, which need not exist. They are the spellings of:
//
//   - the value of a variable with a secret-looking name: see [SecretName];
//   - a secret inside any variable: see secretsWithin.
//
// Each line of a value counts by itself, unless it is ordinary.
func Secrets(env []string, dotenvFiles []string) []string {
	var secrets []string
	consider := func(name, value string) {
		for _, secret := range secretsOf(name, value) {
			secrets = append(secrets, spellings(secret)...)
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

// secretsOf gives what must not be shown of a variable, or of a field or setting inside one.
func secretsOf(name, value string) []string {
	secrets := secretsWithin(name, value)
	if !SecretName(name) {
		return secrets
	}
	secrets = append(secrets, value)
	scheme, token, _ := strings.Cut(value, " ")
	if slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(scheme)) {
		secrets = append(secrets, token)
		value = token
	}
	// Keys and credentials often travel in base64, and the recipe decodes them.
	if decoded, ok := decodeText(value); ok {
		secrets = append(secrets, secretsOf(name, decoded)...)
		_, password, _ := strings.Cut(decoded, ":")
		secrets = append(secrets, password)
	}
	return secrets
}

// placeholders are values that people give to secret-looking variables, and that logs need for other things.
var placeholders = []string{
	"password", "postgres", "postgresql", "changeme", "localhost", "development", "production",
	"disabled", "required", "optional", "undefined", "placeholder", "anonymous",
}

// ordinary reports whether one line of a secret is left alone: it is short, a
// PEM boundary, a placeholder such as "postgres" or "${NAME}", or the absolute path of a file.
func ordinary(line string) bool {
	switch {
	case len(line) < MinLength,
		strings.HasPrefix(line, "-----") && strings.HasSuffix(line, "-----") && strings.Count(line, "-----") == 2,
		strings.HasPrefix(line, "${") && strings.IndexByte(line, '}') == len(line)-1,
		slices.Contains(placeholders, strings.ToLower(line)):
		return true
	case filepath.IsAbs(line):
		_, err := os.Stat(line)
		return err == nil
	}
	return false
}
