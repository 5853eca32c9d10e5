module github.com/odu-ci/odu/surfaceapp

go 1.26.0

require (
	github.com/coder/websocket v1.8.17 // indirect
	github.com/go-json-experiment/json v1.27.2 // indirect
	golang.org/x/sys v0.51.0 // indirect
)
