package agent

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/odu-ci/odu/surfacecli/command"
	"github.com/spf13/pflag"
)

//go:embed skill/SKILL.md
var skillText string

//go:embed skill/bin/serve
var launcherText string

// SkillCommand returns `odu skill`.
func SkillCommand() *command.Command {
	var force bool
	return &command.Command{
		Name:     "skill",
		Summary:  "Print or install the skill that teaches a coding agent to use Odu.",
		Examples: []string{"odu skill", "odu skill install"},
		Run: func(_ context.Context, c *command.Call) error {
			_, err := io.WriteString(c.Stdout, skillText)
			return err
		},
		Commands: []*command.Command{{
			Name:    "install",
			Usage:   "[SKILLS_FOLDER...]",
			Summary: "Write the skill and its launcher into skills folders.",
			Help: "The default is .agents/skills (Codex, Gemini CLI) and .claude/skills (Claude Code), in the\n" +
				"current folder.",
			Examples: []string{"odu skill install", "odu skill install ~/.claude/skills --force"},
			Args:     command.AtLeast(0),
			Flags: func(flags *pflag.FlagSet) {
				flags.BoolVar(&force, "force", false, "Replace installed files that differ.")
			},
			Run: func(_ context.Context, c *command.Call) error {
				folders := c.Args
				if len(folders) == 0 {
					folders = []string{".agents/skills", ".claude/skills"}
				}
				return installSkill(c.Stdout, folders, force)
			},
		}},
	}
}

func installSkill(out io.Writer, folders []string, force bool) error {
	type file struct {
		path string
		text []byte
		mode fs.FileMode
	}
	var files []file
	for _, folder := range folders {
		files = append(files,
			file{filepath.Join(folder, "odu", "SKILL.md"), []byte(skillText), 0o644},
			file{filepath.Join(folder, "odu", "bin", "serve"), []byte(launcherText), 0o755})
	}
	// Look at every file before writing one, so that a refusal changes nothing.
	for _, f := range files {
		old, err := os.ReadFile(f.path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err == nil && !force && !bytes.Equal(old, f.text) {
			return fmt.Errorf("%s differs from this version's; pass --force to replace it", f.path)
		}
	}
	for _, f := range files {
		if err := os.MkdirAll(filepath.Dir(f.path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(f.path, f.text, f.mode); err != nil {
			return err
		}
		fmt.Fprintln(out, "wrote", f.path)
	}
	_, err := io.WriteString(out, "To add the MCP tools too, see \"Set-up\" at the end of SKILL.md.\n")
	return err
}
