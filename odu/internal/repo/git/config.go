package git

import (
	"encoding/base64"
	"slices"
	"strings"
)

// Setting is one line of git's configuration. Its name is spelled as git lists
// it: in lower case, apart from the subsection.
type Setting struct{ Name, Value string }

// Parts splits a name such as "branch.v1.2.merge". The subsection may be empty.
func (s Setting) Parts() (section, subsection, key string) {
	section, rest, _ := strings.Cut(s.Name, ".")
	dot := strings.LastIndexByte(rest, '.')
	return section, rest[:max(dot, 0)], rest[dot+1:]
}

// ParseSetting reads one record of config --list -z.
func ParseSetting(record string) Setting {
	name, value, hasValue := strings.Cut(record, "\n")
	if !hasValue {
		value = "true"
	}
	return Setting{Name: name, Value: value}
}

// Config is settings in git's order, in which a later one wins.
type Config []Setting

// ParseConfig reads the output of config --list -z.
func ParseConfig(listing string) Config {
	var config Config
	for _, record := range Records(listing) {
		config = append(config, ParseSetting(record))
	}
	return config
}

// FormatConfig declares a repository whose objects are named by this hash: "sha1" or "sha256".
func FormatConfig(format string) Config {
	if format == "sha1" {
		return Config{{"core.repositoryformatversion", "0"}}
	}
	return Config{{"core.repositoryformatversion", "1"}, {"extensions.objectformat", format}}
}

// Get is a setting's value, or "".
func (c Config) Get(name string) string {
	for _, setting := range slices.Backward(c) {
		if setting.Name == name {
			return setting.Value
		}
	}
	return ""
}

// With adds a setting at the end.
func (c Config) With(name, value string) Config { return append(slices.Clip(c), Setting{name, value}) }

var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// File is the text of a configuration file with these settings.
func (c Config) File() string {
	var text strings.Builder
	previous := ""
	for _, setting := range c {
		header, subsection, key := setting.Parts()
		if subsection != "" {
			header += ` "` + escaper.Replace(subsection) + `"`
		}
		if header != previous {
			text.WriteString("[" + header + "]\n")
		}
		previous = header
		text.WriteString("\t" + key + ` = "` + escaper.Replace(setting.Value) + "\"\n")
	}
	return text.String()
}

// MarshalText lets JSON carry names and values that are not UTF-8.
func (c Config) MarshalText() ([]byte, error) {
	var listing []byte
	for _, setting := range c {
		listing = append(listing, setting.Name+"\n"+setting.Value+"\x00"...)
	}
	return base64.StdEncoding.AppendEncode(nil, listing), nil
}

// UnmarshalText is the reverse of MarshalText.
func (c *Config) UnmarshalText(text []byte) error {
	listing, err := base64.StdEncoding.AppendDecode(nil, text)
	*c = ParseConfig(string(listing))
	return err
}
