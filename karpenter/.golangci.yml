version: "2"

# The repository's linters, less those that analyse every dependency: Karpenter's 800 packages would take them two minutes.
linters:
  default: none
  enable: [errcheck, errorlint, gocritic, govet, ineffassign, misspell, revive, unconvert, unparam, unused]
  settings:
    govet:
      disable: [lostcancel, printf]

formatters:
  enable: [gofmt, goimports]
