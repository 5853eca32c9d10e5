module github.com/odu-ci/odu/bench

go 1.26.0
