package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"sync/atomic"

	"golang.org/x/term"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/face/client"
	"github.com/odu-ci/odu/odu/internal/face/text"
)

const ctrlC = 0x03

// keys gives a raw terminal's input to the line editor. Ctrl-C cancels the
// script that runs, or else drops what has been typed.
type keys struct {
	io.Reader
	cancel  atomic.Pointer[context.CancelFunc]
	dropped atomic.Bool
}

func readKeys(ctx context.Context, keyboard io.Reader) *keys {
	edited, typed := io.Pipe()
	context.AfterFunc(ctx, func() { _ = typed.CloseWithError(ctx.Err()) })
	k, ahead := &keys{Reader: edited}, make(chan []byte, 4096)
	go func() {
		defer close(ahead)
		for buffer := make([]byte, 256); ; {
			n, err := keyboard.Read(buffer)
			switch cancel := k.cancel.Load(); {
			case err != nil:
				return
			case !bytes.Contains(buffer[:n], []byte{ctrlC}):
				ahead <- bytes.Clone(buffer[:n])
			case cancel != nil:
				(*cancel)()
			default:
				k.dropped.Store(true)
				ahead <- []byte{'\r'}
			}
		}
	}()
	// What is typed ahead waits here, so that a Ctrl-C behind it is still seen.
	go func() {
		defer typed.Close()
		for chunk := range ahead {
			_, _ = typed.Write(chunk) // it fails only once the prompt has ended
		}
	}()
	return k
}

func (a *app) prompt(ctx context.Context, keyboard *os.File, session string) error {
	guide, err := client.Call(ctx, a.client, api.ScriptHelp, api.ScriptGuideInput{})
	if err != nil {
		return err
	}
	listing, err := client.Call(ctx, a.client, api.ScriptList, api.ScriptListInput{Session: session, Limit: 1})
	if err != nil {
		return err
	}
	if len(listing.Sessions) > 0 {
		session = listing.Sessions[0].Session
	}

	fd := int(keyboard.Fd())
	cooked, err := term.MakeRaw(fd)
	if err != nil {
		return fmt.Errorf("taking over the terminal: %w", err)
	}
	defer term.Restore(fd, cooked) //nolint:errcheck // the terminal may have gone
	k := readKeys(ctx, keyboard)
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{k, a.call.Stdout}, "")
	editor.AutoCompleteCallback = completeCall(guide.Calls)
	editor.SetBracketedPasteMode(true)
	defer editor.SetBracketedPasteMode(false)
	out := a.prose(editor, a.call.Terminal() != nil)
	fmt.Fprintf(out, "%s Try %s. Tab completes, Ctrl-D leaves.\n",
		text.Bold.Of(text.Join(" ", "Console", session)+"."), text.Cyan.Of("await odu.run_list({})"))

	for {
		if width, height, err := term.GetSize(fd); err == nil && width > 0 {
			_ = editor.SetSize(width, height) // a terminal that has gone fails the read
		}
		code, err := readScript(editor, k)
		if errors.Is(err, io.EOF) {
			fmt.Fprintln(out)
			return nil
		} else if err != nil {
			return err
		}
		running, cancel := context.WithCancel(ctx)
		k.cancel.Store(&cancel)
		entry, err := a.script(running, api.ScriptInput{Code: code, Session: session})
		k.cancel.Store(nil)
		cancel()
		if err != nil {
			fmt.Fprintln(out, text.Red.Of("Refused:"), err)
			continue
		}
		session = entry.Session
		output := scriptOutput(entry)
		if entry.Status == api.ScriptSucceeded && entry.Data == nil {
			output += text.Dim.Of("undefined") + "\n"
		}
		fmt.Fprintf(out, "%s%s%s\n", output, scriptTrouble(entry), text.Dim.Of(fmt.Sprintf("#%d", entry.Offset)))
	}
}

// readScript reads on while lines are pasted or a bracket is open. An empty line always ends a script.
func readScript(editor *term.Terminal, k *keys) (string, error) {
	code := ""
	for {
		if code == "" {
			editor.SetPrompt("> ")
		} else {
			editor.SetPrompt("… ")
		}
		line, err := editor.ReadLine()
		pasted := errors.Is(err, term.ErrPasteIndicator)
		if err != nil && !pasted {
			return "", err
		}
		code += line + "\n"
		dropped := k.dropped.Swap(false)
		if dropped || strings.TrimSpace(code) == "" {
			code = ""
		} else if !pasted && (line == "" || !unfinished(code)) {
			return strings.TrimSpace(code), nil
		}
	}
}

// unfinished guesses whether more lines are to come. The checker has the last word.
func unfinished(code string) bool {
	commentsAndStrings := strings.Join([]string{
		`//.*`, `(?s:/\*.*?\*/)`, `"(\\.|[^"\\\n])*"`, `'(\\.|[^'\\\n])*'`, "`(\\\\.|[^`\\\\])*`",
	}, "|")
	code = regexp.MustCompile(commentsAndStrings).ReplaceAllString(code, "")
	open := 0
	for _, pair := range []string{"()", "[]", "{}"} {
		open += strings.Count(code, pair[:1]) - strings.Count(code, pair[1:])
	}
	return open > 0 || strings.Contains(code, "`")
}

// completeCall finishes the name after "odu." as far as it is certain.
func completeCall(calls []api.ScriptCall) func(string, int, rune) (string, int, bool) {
	return func(line string, cursor int, key rune) (string, int, bool) {
		start := strings.LastIndex(line[:cursor], "odu.")
		if key != '\t' || start < 0 {
			return "", 0, false
		}
		var common *string
		for _, call := range calls {
			rest, ok := strings.CutPrefix("odu."+call.Name+"(", line[start:cursor])
			if ok && common == nil {
				common = &rest
			}
			for ok && !strings.HasPrefix(rest, *common) {
				*common = (*common)[:len(*common)-1]
			}
		}
		if common == nil {
			return "", 0, false
		}
		return line[:cursor] + *common + line[cursor:], cursor + len(*common), true
	}
}
