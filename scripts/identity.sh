# Sourced at the top of the repository. It names the platforms, and what is being built:
# the version of a tag odu/vX.Y.Z, else the one that the go command gives the commit.
# shellcheck shell=bash disable=SC2034
platforms=(x86_64-linux aarch64-linux x86_64-darwin aarch64-darwin)
if [ -z "${ODU_VERSION:-}" ]; then
  ODU_COMMIT=$(git rev-parse HEAD)
  ODU_VERSION=$(git describe --tags --exact-match --match 'odu/v*' 2>/dev/null) ||
    ODU_VERSION=0.0.0-$(TZ=UTC git show -s --no-show-signature --date=format-local:%Y%m%d%H%M%S --format=%cd)-${ODU_COMMIT:0:12}
  ODU_VERSION=${ODU_VERSION#odu/v}
  [ -z "$(git status --porcelain)" ] || ODU_VERSION+=+dirty ODU_COMMIT+=-dirty
fi
export ODU_VERSION ODU_COMMIT=${ODU_COMMIT:-}
