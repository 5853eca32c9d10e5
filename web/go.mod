module github.com/odu-ci/odu/web

go 1.26.0

ignore node_modules
