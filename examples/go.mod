module github.com/odu-ci/odu/examples

go 1.26.0
