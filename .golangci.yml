version: "2"
run:
  allow-parallel-runners: true
  build-tags: [packages]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, exhaustive, misspell, nolintlint, revive, unconvert, unparam]
  settings:
    errcheck:
      # A failed write to a terminal, or a failed close of what was only read, has nobody to tell.
      # odutest.Refused has already checked the error that it returns.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln, io.WriteString, github.com/odu-ci/odu/odu/internal/odutest.Refused]
    exhaustive:
      default-signifies-exhaustive: true
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: error-return
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: var-naming
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
formatters:
  enable: [gofmt]
