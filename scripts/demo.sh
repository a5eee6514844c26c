#!/bin/sh
# Walks through examples/csi-hooks with bin/tolerate. Run it as `make demo`.
set -eu

cd "$(dirname "$0")/.."
PATH=$PWD/bin:$PATH
cd examples/csi-hooks

# step TITLE STATUS COMMAND... shows a command and its output, and fails unless it exits with STATUS.
step() {
	title=$1 want=$2
	shift 2
	printf '\n# %s\n$ %s\n' "$title" "$*"
	status=0
	"$@" || status=$?
	if [ "$status" -ne "$want" ]; then
		echo "demo: exit status $status, expected $want" >&2
		exit 1
	fi
}

step "A chart gave its upgrade hooks the DaemonSet's tolerations. Look for just that finding." 1 \
	tolerate check --fail-on warning --skip tolerates-everything,never-evicted input.yaml
step "One rule gives the hooks a set of their own." 0 \
	cat rules.yaml
step "Only the hooks' tolerations change." 1 \
	tolerate --diff -c rules.yaml input.yaml
step "With the rule, no hook can land on a cordoned node." 0 \
	tolerate check --fail-on warning --skip tolerates-everything -c rules.yaml input.yaml
