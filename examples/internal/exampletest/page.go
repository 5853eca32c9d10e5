package exampletest

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A Block is one fenced block of a Markdown page.
type Block struct {
	Language, Text string
	// File is the name in backquotes that ends the line before it, as in "Put this in `main.go`:".
	File string
}

var fenced = regexp.MustCompile("(?ms)(?:`([^`\n]+)`:\n\n)?^```(\\w*)\n(.*?)^```$")

// Blocks returns the fenced blocks of a page, in order.
func Blocks(t testing.TB, path string) (blocks []Block) {
	t.Helper()
	page, err := os.ReadFile(path)
	Check(t, err)
	for _, match := range fenced.FindAllStringSubmatch(string(page), -1) {
		blocks = append(blocks, Block{File: match[1], Language: match[2], Text: match[3]})
	}
	return blocks
}

// A Terminal is one shell, which keeps its variables and its folder between commands.
type Terminal struct {
	t   testing.TB
	in  io.Writer
	out *bufio.Reader
}

// NewTerminal starts a shell in dir, with env added to the environment.
func NewTerminal(t testing.TB, dir string, env ...string) *Terminal {
	t.Helper()
	cmd := exec.Command("sh")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	in, err := cmd.StdinPipe()
	Check(t, err)
	out, err := cmd.StdoutPipe()
	Check(t, err)
	Check(t, cmd.Start())
	t.Cleanup(func() {
		_ = in.Close()
		_ = cmd.Wait() // each command's status was checked
	})
	return &Terminal{t, in, bufio.NewReader(out)}
}

// Run returns the output and errors of a command that must succeed.
func (term *Terminal) Run(command string) string {
	term.t.Helper()
	fmt.Fprintf(term.in, "{ %s\n} </dev/null 2>&1; printf '\\000%%s\\000' $?\n", command)
	output, _ := term.out.ReadString(0)
	if status, err := term.out.ReadString(0); status != "0\x00" {
		term.t.Fatalf("$ %s\n%s\nexit %q, %v", command, output, status, err)
	}
	return strings.TrimSuffix(output, "\x00")
}

// Type runs each "$ " line of a console block, and wants the lines below it as
// the output. In those, "..." stands for any text.
func (term *Terminal) Type(session string) {
	term.t.Helper()
	for _, step := range strings.Split("\n"+session, "\n$ ")[1:] {
		command, want, _ := strings.Cut(step, "\n")
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(want)), `\.\.\.`, ".*")
		if got := term.Run(command); !regexp.MustCompile(`(?s)^` + pattern + `$`).MatchString(strings.TrimSpace(got)) {
			term.t.Fatalf("$ %s\n%swhere the page says\n%s", command, got, want)
		}
	}
}

// FollowReadme types the console blocks of README.md, in the program's folder.
func (p Program) FollowReadme() {
	p.t.Helper()
	term, typed := NewTerminal(p.t, filepath.Dir(p.Path), p.Env...), false
	for _, block := range Blocks(p.t, "README.md") {
		if block.Language == "console" {
			term.Type(block.Text)
			typed = true
		}
	}
	if !typed {
		p.t.Fatal("README.md has no console block")
	}
}
