module github.com/odu-ci/odu/surfacecli

go 1.26.0

require (
	github.com/go-json-experiment/json v1.27.2 // indirect
	github.com/spf13/pflag v1.1.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/term v0.49.0 // indirect
)
