package mirror

import (
	"context"
	"errors"
	"path"
	"slices"

	"github.com/odu-ci/odu/odu/api"
	"github.com/odu-ci/odu/odu/internal/repo/checkout"
	"github.com/odu-ci/odu/odu/internal/repo/git"
)

// copySubmodules brings in the submodules among mod's entries. It returns mod, completed, and then them.
func (m *mirror) copySubmodules(
	ctx context.Context, repo *checkout.Repository, mod Module, entries []git.Entry,
) ([]Module, error) {
	isSubmodule := func(entry git.Entry) bool { return entry.Mode == git.ModeSubmodule }
	if !slices.ContainsFunc(entries, isSubmodule) {
		return []Module{mod}, nil
	}
	declarations, err := m.readGitmodules(ctx, entries)
	if err != nil {
		return nil, err
	}
	mod.Submodules = map[string]string{}
	modules := []Module{mod}
	for _, entry := range entries {
		if !isSubmodule(entry) {
			continue
		}
		dir := path.Join(mod.Path, entry.Path)
		declared, isDeclared := declarations[entry.Path]
		sub, err := repo.Submodule(ctx, entry.Path, declared.name)
		switch {
		case errors.Is(err, checkout.ErrNoSubmodule) && (!isDeclared || declared.optional):
			continue // a recursive clone leaves these empty too
		case errors.Is(err, checkout.ErrNoSubmodule):
			return nil, missingSubmodule(dir, entry.OID)
		case err != nil:
			return nil, api.Refuse(api.CheckoutRefused, "cannot read submodule %s: %v", dir, err)
		}
		subModule, err := m.newModule(ctx, sub, dir, entry.OID)
		if err != nil {
			return nil, err
		}
		nested, err := m.copyModule(ctx, sub, subModule)
		if err != nil {
			return nil, err
		}
		if isDeclared {
			mod.Submodules[declared.name] = sub.Origin()
		}
		modules = append(modules, nested...)
	}
	return modules, nil
}

// declaration is a submodule's entry in .gitmodules.
type declaration struct {
	name     string
	optional bool // update = none
}

// readGitmodules reads the .gitmodules among entries, by path.
func (m *mirror) readGitmodules(ctx context.Context, entries []git.Entry) (map[string]declaration, error) {
	i := slices.IndexFunc(entries, func(entry git.Entry) bool { return entry.Path == ".gitmodules" })
	if i < 0 {
		return nil, nil
	}
	out, err := m.git().Run(ctx, "", "config", "-z", "--list", "--blob", entries[i].OID)
	if err != nil {
		return nil, api.Refuse(api.CheckoutRefused, "cannot read .gitmodules: %v", err)
	}
	config := git.ParseConfig(out)
	declarations := map[string]declaration{}
	for _, setting := range config {
		section, name, key := setting.Parts()
		if section == "submodule" && key == "path" {
			optional := config.Get("submodule."+name+".update") == "none"
			declarations[path.Clean(setting.Value)] = declaration{name: name, optional: optional}
		}
	}
	return declarations, nil
}

func missingSubmodule(dir, commit string) error {
	return api.Refuse(api.CheckoutRefused, "submodule %s needs commit %.7s, which this checkout does not have. "+
		"Odu takes submodules from your checkout, so fetch them first", dir, commit).
		Suggest("git", "submodule", "update", "--init", "--recursive")
}
