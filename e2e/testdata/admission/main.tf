terraform {
  required_providers {
    helm       = { source = "hashicorp/helm" }
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}

resource "kubernetes_manifest" "policy" {
  for_each = { for object in provider::kubernetes::manifest_decode_multi(file("policy.yaml")) : object.kind => object }
  manifest = each.value
}

# A new or changed policy takes a moment to act.
resource "terraform_data" "policy_acts" {
  triggers_replace = filesha256("policy.yaml")
  depends_on       = [kubernetes_manifest.policy]

  provisioner "local-exec" {
    command = "sleep 5"
  }
}

resource "helm_release" "csi" {
  name       = "csi"
  chart      = "./chart"
  namespace  = "storage"
  postrender = { binary_path = "tolerate", args = ["--config=rules.yaml"] }
  depends_on = [terraform_data.policy_acts]
}
