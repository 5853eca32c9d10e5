package git

import (
	"slices"
	"strings"
)

// File modes as git prints them.
const (
	ModeSubmodule  = "160000"
	ModeExecutable = "100755"
	ModeSymlink    = "120000"
	ModeAbsent     = "000000"
)

// Records splits output that git ended with -z.
func Records(out string) []string { return split(out, "\x00") }

// Lines splits output into the lines that are not empty.
func Lines(out string) []string { return split(out, "\n") }

func split(text, end string) []string {
	return slices.DeleteFunc(strings.Split(text, end), func(item string) bool { return item == "" })
}

// JoinRecords is the reverse of Records.
func JoinRecords(items []string) string { return join(items, "\x00") }

// JoinLines is the reverse of Lines.
func JoinLines(items []string) string { return join(items, "\n") }

func join(items []string, end string) string {
	if len(items) == 0 {
		return ""
	}
	return strings.Join(items, end) + end
}

// Entry is a file or a submodule in a tree or an index.
type Entry struct{ Mode, OID, Path string }

// ParseTree reads the output of ls-tree -z.
func ParseTree(listing string) []Entry { return parseEntries(listing, 2) }

// ParseIndex reads the output of ls-files --stage -z.
func ParseIndex(listing string) []Entry { return parseEntries(listing, 1) }

// parseEntries reads records of three fields, a tab and a path. The first field is the mode.
func parseEntries(listing string, oidField int) []Entry {
	records := Records(listing)
	entries := make([]Entry, len(records))
	for i, rest := range records {
		var fields [3]string
		fields[0], rest, _ = strings.Cut(rest, " ")
		fields[1], rest, _ = strings.Cut(rest, " ")
		fields[2], rest, _ = strings.Cut(rest, "\t")
		entries[i] = Entry{Mode: fields[0], OID: fields[oidField], Path: rest}
	}
	return entries
}
