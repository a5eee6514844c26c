#!/usr/bin/env bash
# Builds the release archives and their checksums in dist/. Nothing is published.
# Arguments go to `goreleaser release`, such as --parallelism 4.
set -euo pipefail

cd "$(dirname "$0")/.."

if ! command -v goreleaser >/dev/null; then
	echo "dist.sh: goreleaser is not on PATH. Run \`make dist\`, which installs it." >&2
	exit 1
fi

version=$(scripts/version.sh)
export TOLERATE_VERSION=${version#v}

# The manifest of `tolerate setup helm`. It waits in bin/, because GoReleaser wants dist/ empty.
mkdir -p bin
sed "s/@VERSION@/$TOLERATE_VERSION/" internal/install/plugin.yaml >bin/plugin.yaml
trap 'rm -f bin/plugin.yaml' EXIT

# One target at a time: the compiler already uses every core.
nice -n 19 goreleaser release --snapshot --clean --parallelism 1 --timeout 1h "$@"
