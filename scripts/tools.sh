#!/usr/bin/env bash
# Installs pinned programs from conda-forge into .tools/ and links them in .tools/bin.
#
#   scripts/tools.sh                  every program
#   scripts/tools.sh helm42 kubectl   just these
#
# A program is installed once, and again only when its pin changes.
set -euo pipefail

# Link in .tools/bin, environment in .tools/, package, program in the environment's bin.
pins='
helm3                    helm3          kubernetes-helm=3.19.0    helm
helm40                   helm40         kubernetes-helm=4.0.0     helm
helm42                   helm42         kubernetes-helm=4.2.0     helm
kustomize                kustomize      kustomize=5.8.1           kustomize
kubectl                  kubectl        kubernetes-client=1.34.3  kubectl
kube-apiserver           kubernetes     kubernetes-server=1.34.3  kube-apiserver
kube-scheduler           kubernetes     kubernetes-server=1.34.3  kube-scheduler
kube-controller-manager  kubernetes     kubernetes-server=1.34.3  kube-controller-manager
etcd                     etcd           etcd=3.4.16               etcd
helmfile                 helmfile       helmfile=1.5.2            helmfile
yq                       yq             go-yq=4.53.2              yq
golangci-lint            golangci-lint  golangci-lint=2.12.2      golangci-lint
goreleaser               goreleaser     goreleaser=2.11.2         goreleaser
'

tools=$(cd "$(dirname "$0")/.." && pwd)/.tools

die() {
	echo "tools.sh: $*" >&2
	exit 1
}

pinned_names() {
	awk 'NF { printf "%s ", $1 }' <<<"$pins"
}

create_environment() {
	local dir=$1 package=$2
	command -v micromamba >/dev/null ||
		die "micromamba is needed to install $package, and is not on PATH. Install micromamba, then run this again."
	echo "tools.sh: installing $package" >&2
	rm -rf "$dir"
	micromamba create --yes --quiet --prefix "$dir" --override-channels --channel conda-forge "$package" >&2 ||
		die "could not install $package from conda-forge."
	# Written last, so that an interrupted install is not taken for a finished one.
	echo "$package" >"$dir/.pin"
}

install_pinned() {
	local name=$1 environment package program
	read -r _ environment package program < <(awk -v name="$name" '$1 == name' <<<"$pins") ||
		die "unknown program \"$name\". Choose from: $(pinned_names)kpt"
	if [[ $(cat "$tools/$environment/.pin" 2>/dev/null) != "$package" ]]; then
		create_environment "$tools/$environment" "$package"
	fi
	[[ -x $tools/$environment/bin/$program ]] || die "$package has no program named $program."
	[[ -x $tools/bin/$name ]] || ln -sfn "../$environment/bin/$program" "$tools/bin/$name"
}

# conda-forge has no kpt, so the one on PATH is linked.
link_kpt() {
	local kpt
	[[ -x $tools/bin/kpt ]] && return
	kpt=$(command -v kpt) ||
		die "kpt is not on PATH, and conda-forge does not have it. Install kpt (tested: 1.0.0-beta.56), then run this again."
	ln -sfn "$kpt" "$tools/bin/kpt"
}

names=("$@")
[[ $# -gt 0 ]] || read -ra names <<<"$(pinned_names)kpt"

mkdir -p "$tools/bin"
for name in "${names[@]}"; do
	if [[ $name == kpt ]]; then
		link_kpt
	else
		install_pinned "$name"
	fi
done
