package justfile

import (
	"maps"
	"slices"
	"strings"

	"github.com/odu-ci/odu/odu/internal/pipeline"
)

// steadyFunctions give the same result in every call of just on one lane. env
// is among them on purpose: a variable may read ODU_SHARD_INDEX.
const steadyFunctions = ` absolute_path append arch blake3 bool cache_directory capitalize clean config_directory
 config_local_directory data_directory data_local_directory encode_uri_component env env_var env_var_or_default error
 executable_directory extension file_name file_stem home_directory invocation_directory invocation_directory_native
 is_dependency join join_list just_executable just_version justfile justfile_directory kebabcase len lowercamelcase
 lowercase module_directory module_file module_path num_cpus num_jobs os os_family parent_directory prepend quote
 recipe_name replace replace_regex runtime_directory semver_matches sha256 shoutykebabcase shoutysnakecase show
 snakecase source_directory source_file split style titlecase trim trim_end trim_end_match trim_end_matches trim_start
 trim_start_match trim_start_matches uppercamelcase uppercase without_extension`

// changingFunctions may not. A function in neither list is treated like these.
const changingFunctions = ` blake3_file canonicalize choose datetime datetime_utc just_pid path_exists read require
 sha256_file shell uuid which`

// fullName undoes just's abbreviation of _directory to _dir.
func fullName(function string) string {
	if strings.HasSuffix(function, "_dir") || strings.HasSuffix(function, "_dir_native") {
		return strings.Replace(function, "_dir", "_directory", 1)
	}
	return function
}

func listed(functions, function string) bool {
	for name := range strings.FieldsSeq(functions) {
		if name == fullName(function) {
			return true
		}
	}
	return false
}

func isBuiltin(function string) bool {
	return listed(steadyFunctions, function) || listed(changingFunctions, function)
}

// changingVariables lists, for each module that the pipeline's recipes see, the
// variables that just evaluates and that may differ from one call to the next.
func (l *Loaded) changingVariables() map[*pipeline.Module][]string {
	recipes := map[*pipeline.Module][]*pipeline.Recipe{}
	for _, r := range l.recipes {
		if recipes[r.Module] == nil {
			// A recipe inherits the exports of the modules above its own.
			m := l.top
			for name := range strings.SplitSeq(r.Module.Path, "::") {
				if recipes[m] == nil {
					recipes[m] = []*pipeline.Recipe{}
				}
				m = m.Modules[name]
			}
		}
		recipes[r.Module] = append(recipes[r.Module], r)
	}
	changing := map[*pipeline.Module][]string{}
	for m := range recipes {
		for _, name := range evaluated(m, recipes[m]) {
			var uses pipeline.Uses
			uses.Add(m.Assignments[name].Value)
			if uses.Backtick || slices.ContainsFunc(uses.Functions, func(f string) bool { return !listed(steadyFunctions, f) }) {
				changing[m] = append(changing[m], name)
			}
		}
	}
	return changing
}

// evaluated lists the variables of m that just evaluates to run recipes: all, unless m is lazy.
func evaluated(m *pipeline.Module, recipes []*pipeline.Recipe) []string {
	all := slices.Sorted(maps.Keys(m.Assignments))
	if !m.Settings.Lazy || m.Settings.Export {
		return all
	}
	var uses pipeline.Uses
	for _, name := range all {
		if a := m.Assignments[name]; a.Export || a.Eager {
			uses.Variables = append(uses.Variables, name)
		}
	}
	for _, r := range recipes {
		own := r.Uses()
		uses.Functions = append(uses.Functions, own.Functions...)
		for _, name := range own.Variables {
			if !hiddenByParameter(r, name) {
				uses.Variables = append(uses.Variables, name)
			}
		}
	}
	needed := map[string]bool{}
	for i := 0; i < len(uses.Variables); i++ {
		if name := uses.Variables[i]; !needed[name] {
			needed[name] = true
			uses.Add(m.Assignments[name].Value)
		}
	}
	if slices.ContainsFunc(uses.Functions, func(f string) bool { return !isBuiltin(f) }) {
		return all // the dump does not show what the justfile's own functions use
	}
	return slices.DeleteFunc(all, func(name string) bool { return !needed[name] })
}

// hiddenByParameter reports whether name means a parameter wherever r uses it.
func hiddenByParameter(r *pipeline.Recipe, name string) bool {
	var defaults pipeline.Uses
	for _, p := range r.Parameters {
		if defaults.Add(p.Default); p.Name == name {
			return !slices.Contains(defaults.Variables, name)
		}
	}
	return false
}
