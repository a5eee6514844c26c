#!/usr/bin/env bash
# Builds the container image. Arguments go to the engine's `build`, such as --platform linux/arm64.
#
#   IMAGE              the tag (default: localhost/tolerate:dev)
#   CONTAINER_ENGINE   docker or podman (default: docker if its daemon answers, else podman)
set -euo pipefail

cd "$(dirname "$0")/.."

die() {
	echo "image.sh: $*" >&2
	exit 1
}

find_engine() {
	if docker info >/dev/null 2>&1; then
		echo docker
	elif command -v podman >/dev/null; then
		echo podman
	else
		die "found neither a running docker nor podman. Start or install one, or set CONTAINER_ENGINE."
	fi
}

engine=${CONTAINER_ENGINE:-$(find_engine)}
command -v "$engine" >/dev/null || die "CONTAINER_ENGINE is \"$engine\", which is not on PATH. Set it to docker or podman."
image=${IMAGE:-localhost/tolerate:dev}
version=$(scripts/version.sh)
revision=unknown
[[ ! -e .git ]] || revision=$(git rev-parse HEAD)

options=(--tag "$image" --build-arg "VERSION=$version" --build-arg "REVISION=$revision")
# podman 4.3 leaves BUILDPLATFORM empty in a FROM line, and would look for a builder of the target's platform.
if [[ ${engine##*/} == podman ]]; then
	options+=(--build-arg "BUILDPLATFORM=$("$engine" info --format '{{.Host.OS}}/{{.Host.Arch}}')")
fi

"$engine" build "${options[@]}" "$@" .
echo "Built $image ($version) with $engine."
