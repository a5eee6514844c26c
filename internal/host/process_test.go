package host

import "testing"

func TestHelmIsKnownByItsModule(t *testing.T) {
	for path, want := range map[string]bool{
		"helm.sh/helm/v3": true, "helm.sh/helm/v4": true, "github.com/hashicorp/terraform-provider-helm": true,
		"github.com/helmfile/helmfile": false, "github.com/databus23/helm-diff/v3": false, "github.com/fluxcd/helm-controller": false,
	} {
		if isHelmModule(path) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}

func TestHelmIsKnownByItsProgramsName(t *testing.T) {
	for name, want := range map[string]bool{
		"helm": true, "helm3": true, "Helm.exe": true, "helm-v3.19.0": true,
		"terraform-provider-helm_v3.1.2_x5": true, "terraform-provi": true, "terraform-provid": true,
		"helmfile": false, "bash": false, "terraform": false, "terraform-provider-external": false, "": false,
	} {
		if isHelmName(name) != want {
			t.Errorf("%q: want %v", name, want)
		}
	}
}
