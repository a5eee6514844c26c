// Command tolerate rewrites pod tolerations in rendered Kubernetes manifests.
package main

import (
	"os"

	"github.com/tolerate-fn/tolerate/internal/cli"
)

func main() {
	os.Exit(cli.Run(os.Args, os.Stdin, os.Stdout, os.Stderr))
}
