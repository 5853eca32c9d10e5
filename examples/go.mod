module github.com/odu-ci/odu/examples

go 1.26.0

require github.com/modelcontextprotocol/go-sdk v1.9.1 // indirect
