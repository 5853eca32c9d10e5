package pipeline

import (
	"slices"
	"strings"
)

// harmlessFunctions cannot fail, and give the same result whenever they are called with the same environment.
var harmlessFunctions = strings.Fields(`append arch blake3 capitalize clean encode_uri_component env_var_or_default
	home_directory invocation_directory invocation_directory_native is_dependency join just_executable just_version
	justfile justfile_directory kebabcase lowercamelcase lowercase module_directory module_file module_path num_cpus
	num_jobs os os_family prepend quote recipe_name replace sha256 shoutykebabcase shoutysnakecase snakecase
	source_directory source_file titlecase trim trim_end trim_end_match trim_end_matches trim_start trim_start_match
	trim_start_matches uppercamelcase uppercase absolute_path`)

// fallibleFunctions are as steady, but can fail. Any function in neither list is taken to give another result at
// another time, as read, shell and uuid do, so that one which is new in just is treated with care.
var fallibleFunctions = strings.Fields(`assert bool cache_directory config_directory config_local_directory
	data_directory data_local_directory env env_var error executable_directory extension file_name file_stem
	join_list len parent_directory replace_regex runtime_directory semver_matches show split style without_extension`)

// FullName undoes just's abbreviation of _directory to _dir in a function's name.
func FullName(function string) string {
	if strings.HasSuffix(function, "_dir") || strings.HasSuffix(function, "_dir_native") {
		return strings.Replace(function, "_dir", "_directory", 1)
	}
	return function
}

func isHarmless(function string) bool { return slices.Contains(harmlessFunctions, FullName(function)) }

func isSteady(function string) bool {
	return isHarmless(function) || slices.Contains(fallibleFunctions, FullName(function))
}
