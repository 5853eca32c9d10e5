# Sourced by the other scripts. It puts the tools that they install, in the
# ignored folder .tools, on the PATH, and defines how to provide each one.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=$root/.tools
mkdir -p "$tools/bin"
export PATH=$tools/bin:$PATH:/usr/sbin
# golangci-lint finds cached issues by a file's content, but reads their //nolint comments from the
# path where it first saw them. So each checkout has its own cache, and a new one if it moves.
export GOLANGCI_LINT_CACHE=$tools/lint-cache$root
# One test needs a newer git than most systems have. The others use the system's.
export ODU_TEST_NEW_GIT=$tools/git254/bin
missing=()

have() { command -v "$1" >/dev/null; }

# at_least PROGRAM VERSION
at_least() {
  local found
  found=$("$1" --version 2>/dev/null | grep -oE '[0-9]+\.[0-9]+(\.[0-9]+)?' | head -n 1) &&
    [ "$(printf '%s\n' "$2" "$found" | sort -V | head -n 1)" = "$2" ]
}

# from_conda PACKAGE [PROGRAM...] installs a package of conda-forge's in .tools/NAME, and links its programs.
from_conda() {
  local package=$1 prefix=$tools/${1//[^a-z0-9-]/} conda program
  shift
  if [ ! -d "$prefix/bin" ]; then
    conda=$(command -v micromamba || command -v mamba || command -v conda) || return 1
    echo "Installing $package from conda-forge" >&2
    "$conda" create -q -y -p "$prefix" --override-channels -c conda-forge "$package" >&2 || { rm -rf "$prefix"; return 1; }
  fi
  for program; do ln -sf "$prefix/bin/$program" "$tools/bin/"; done
}

# from_debian PROGRAM=PACKAGE... installs the packages of the programs that are missing.
from_debian() {
  local pair packages=() as_root=()
  for pair; do have "${pair%=*}" || [ -e "${pair%=*}" ] || packages+=("${pair#*=}"); done
  [ ${#packages[@]} -gt 0 ] || return 0
  [ "$(id -u)" = 0 ] || as_root=(sudo -n)
  echo "Installing ${packages[*]} with apt-get" >&2
  { ${as_root[@]+"${as_root[@]}"} apt-get update -qq &&
    ${as_root[@]+"${as_root[@]}"} env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}"
  } >"$tools/apt.log" 2>&1 || missing+=("the Debian packages ${packages[*]} (see .tools/apt.log)")
}

just_from_its_makers() {
  local version=1.48.1 cpu system=unknown-linux-musl
  cpu=$(uname -m)
  [ "$(uname -s)" != Darwin ] || system=apple-darwin
  echo "Downloading just $version" >&2
  curl -fsSL --connect-timeout 10 "https://github.com/casey/just/releases/download/$version/just-$version-${cpu/arm64/aarch64}-$system.tar.gz" |
    tar -xz -C "$tools/bin" just
}

provide_just() {
  at_least just 1.48 || from_conda just just || just_from_its_makers || cargo install -q --locked --root "$tools" just ||
    missing+=("just 1.48 or later (https://just.systems)")
}

# provide_just_versions installs the two that Odu is compared with: the oldest that it supports, and the newest.
# conda-forge lags behind, so the newest comes from rust-just, the npm package that just's README names.
provide_just_versions() {
  local newest=$tools/just-newest
  if ! have just-oldest; then
    from_conda just=1.48 && ln -sf "$tools/just148/bin/just" "$tools/bin/just-oldest" || missing+=("just 1.48")
  fi
  if ! have just-newest; then
    echo "Installing the newest just from npm" >&2
    npm install --prefix "$newest" --ignore-scripts --no-audit --no-fund rust-just@latest >&2 &&
      install -m 755 "$newest"/node_modules/rust-just-*/bin/just "$tools/bin/just-newest" ||
      missing+=("the newest just (the npm package rust-just)")
  fi
}

# conda-forge's build reports no version, so this asks for a command that is new in version 2.
provide_golangci_lint() {
  golangci-lint fmt --help >/dev/null 2>&1 || from_conda golangci-lint golangci-lint ||
    GOBIN=$tools/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0 || missing+=("golangci-lint 2")
}

# provide_node also installs the npm workspace, whenever its lock file has changed.
provide_node() {
  at_least node 20.19 || from_conda nodejs=22 node npm npx || { missing+=("Node.js 20.19 or later"); return 0; }
  cmp -s "$root/package-lock.json" "$root/node_modules/.installed" ||
    { (cd "$root" && npm ci --no-audit --no-fund >&2) && cp "$root/package-lock.json" "$root/node_modules/.installed"; }
}

# name_missing lists what could not be installed, and fails if there is any.
name_missing() {
  [ ${#missing[@]} -eq 0 ] && return 0
  printf 'Could not install %s\n' "${missing[@]}" >&2
  return 1
}

# run_steps NAME... calls the script's step_NAME functions in turn, and times them.
run_steps() {
  local step began
  for step; do
    declare -F "step_$step" >/dev/null ||
      { echo "There is no step \"$step\". The steps: $(compgen -A function step_ | cut -c6- | xargs)" >&2; exit 2; }
  done
  for step; do
    echo "== $step"
    began=$SECONDS
    "step_$step"
    echo "== $step passed in $((SECONDS - began)) s"
  done
}
