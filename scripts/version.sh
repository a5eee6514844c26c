#!/usr/bin/env bash
# Prints the version of this checkout, which is always a semantic one:
# v1.2.3 on a tag, v1.2.3-4-gabc1234 after one, v0.0.0-gabc1234 before the first, and -dirty added after edits.
set -euo pipefail

cd "$(dirname "$0")/.."

# Without .git here, Git would describe whichever repository holds this directory.
if [[ ! -e .git ]]; then
	echo v0.0.0-devel
elif ! git describe --tags --match 'v[0-9]*.[0-9]*.[0-9]*' --dirty 2>/dev/null; then
	commit=$(git describe --always --exclude '*' --dirty)
	echo "v0.0.0-g$commit"
fi
