package agent

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
)

//go:embed skill/SKILL.md
var skillText string

//go:embed skill/bin/serve
var launcherText string

// SkillCommand returns `odu skill`.
func SkillCommand() *cobra.Command {
	var force bool
	install := &cobra.Command{
		Use:   "install [SKILLS_FOLDER...]",
		Short: "Write the skill and its launcher into skills folders.",
		Long: "The default is .agents/skills (Codex, Gemini CLI) and .claude/skills (Claude Code), in the\n" +
			"current folder.",
		Example: "  odu skill install\n  odu skill install ~/.claude/skills --force",
		Args:    cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, folders []string) error {
			if len(folders) == 0 {
				folders = []string{".agents/skills", ".claude/skills"}
			}
			return installSkill(cmd.OutOrStdout(), folders, force)
		},
	}
	install.Flags().BoolVar(&force, "force", false, "Replace installed files that differ.")
	skill := &cobra.Command{
		Use:     "skill",
		Short:   "Print or install the skill that teaches a coding agent to use Odu.",
		Example: "  odu skill\n  odu skill install",
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(cmd.OutOrStdout(), skillText)
			return err
		},
	}
	skill.AddCommand(install)
	return skill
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
