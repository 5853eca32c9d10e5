[metadata("ci", "odu:cache", "odu:keep=.tools", "odu:keep=node_modules")]
ci: lint test e2e web

# Install what the checks need. It may call sudo.
[metadata("odu:cache=false")]
tools:
    scripts/test tools

lint: tools
    scripts/test lint

# Test every package but the end-to-end ones. They run mount, which is set-user-id.
[metadata("odu:cache=false")]
test: tools
    scripts/test go

# Test the real binary, which has to start watchers of its own.
[metadata("odu:cache=false")]
e2e: tools
    scripts/test e2e

# Check the committed pages, and drive them in a browser. Its sandbox may be set-user-id.
[metadata("odu:cache=false")]
web: tools
    scripts/test web

# Kill services and coordinators at random, and check what they leave.
soak kills="1000" seed="1":
    go test ./odu/e2e/crash -run TestSoak -count=1 -timeout=2h -v -kills={{ kills }} -seed={{ seed }}

# Measure Surface and Odu beside their peers and floors.
bench *args:
    scripts/bench {{ args }}

# Tidy every go.mod, leaving out its siblings.
tidy:
    scripts/tidy
