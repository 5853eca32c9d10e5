package secrets_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/odu-ci/odu/odu/internal/odutest"
)

// The lane learns of a parameter's secret only when the recipe runs.
func TestASecretThatARecipePutInASourceFileIsNotInTheSnippet(t *testing.T) {
	t.Parallel()
	w := odutest.New(t)
	const secret = "Hd4qwertyuioTl7asdfghjkl"
	vault := filepath.Join(w.Dir, "vault")
	w.Write(vault, secret)
	repo := w.Repo(map[string]string{
		"config.py": "token = None\n",
		"justfile": "ci $A_TOKEN=`cat " + vault + "`:\n" +
			"  @echo \"token = '$A_TOKEN'\" >config.py\n" +
			"  @echo 'config.py:1:9: E501 the line is too long'; exit 1\n",
	})
	for _, command := range []string{"run", "wait"} {
		result := w.Odu(repo.Dir, command)
		answer := result.Stdout + result.Stderr
		if strings.Contains(answer, secret) {
			t.Errorf("odu %s shows the secret:\n%s", command, answer)
		}
		odutest.Says(t, answer, "token = '***'")
	}
}
