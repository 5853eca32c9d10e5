module github.com/odu-ci/odu/examples

go 1.26.0

require (
	github.com/google/renameio/v2 v2.0.2 // indirect
	github.com/modelcontextprotocol/go-sdk v1.9.1 // indirect
	golang.org/x/sys v0.51.0 // indirect
)
