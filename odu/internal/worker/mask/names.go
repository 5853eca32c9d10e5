package mask

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// A word with one of these endings, or its plural, makes a name look secret.
	secretEndings = []string{
		"TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "PASSCODE", "CREDENTIAL",
		"APIKEY", "ACCESSKEY", "SECRETKEY", "PRIVATEKEY", "PRIVKEY", "AUTHKEY", "SSHKEY", "SIGNINGKEY", "MASTERKEY",
	}
	// So does one of these words.
	secretWords = []string{"KEY", "KEYS", "AUTH", "AUTHORIZATION", "PAT", "PW", "CREDS", "COOKIE", "WEBHOOK", "JWT"}
	// These end in PASS or PWD, and are no passwords.
	notPasswords = []string{"ASKPASS", "BYPASS", "COMPASS", "MULTIPASS", "OLDPWD"}
	// As a name's last word, these say that it only names or locates the secret.
	locators = []string{"FILE", "PATH", "DIR", "SOCK", "NAME", "USER", "USERNAME", "HOST", "TYPE", "METHOD"}

	camelCase = regexp.MustCompile(`[a-z][A-Z]`)
)

// SecretName reports whether the name of a variable, parameter or field, in any case, says that it holds a secret.
func SecretName(name string) bool {
	words := wordsOf(name)
	if len(words) == 0 || name == "PWD" || slices.Contains(words, "PUBLIC") {
		return false
	}
	return !slices.Contains(locators, words[len(words)-1]) && slices.ContainsFunc(words, secretWord)
}

// AddressName reports whether a name says that it holds an address, which may have a password in it.
func AddressName(name string) bool {
	words := wordsOf(name)
	return len(words) > 0 && slices.Contains([]string{"URL", "URI", "DSN", "PROXY"}, words[len(words)-1])
}

// wordsOf splits a name at everything but letters, and where camelCase starts a word.
func wordsOf(name string) []string {
	name = camelCase.ReplaceAllStringFunc(name, func(hump string) string { return hump[:1] + "_" + hump[1:] })
	return strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return r < 'A' || r > 'Z' })
}

func secretWord(word string) bool {
	if strings.HasSuffix(word, "PASS") || strings.HasSuffix(word, "PWD") {
		return !slices.Contains(notPasswords, word)
	}
	singular := strings.TrimSuffix(word, "S")
	return slices.Contains(secretWords, word) ||
		slices.ContainsFunc(secretEndings, func(ending string) bool { return strings.HasSuffix(singular, ending) })
}
