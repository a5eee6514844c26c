# Any image with Go on its PATH will do: the build needs no shell.
ARG BUILDER=golang:1.26

# Go cross-compiles, so the builder runs natively whatever the target is.
FROM --platform=$BUILDPLATFORM $BUILDER AS build
ARG TARGETOS
ARG TARGETARCH
ARG VERSION=devel
# GOARM=6 runs on both 32-bit Arm variants. An exec-form RUN expands no variables, hence GOFLAGS.
ENV CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH GOARM=6 \
    GOFLAGS="'-ldflags=-s -w -X github.com/tolerate-fn/tolerate/internal/cli.releaseVersion=$VERSION'"
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    ["go", "build", "-trimpath", "-o", "/out/tolerate", "."]

FROM scratch
ARG VERSION=devel
ARG REVISION=unknown
LABEL org.opencontainers.image.title="tolerate" \
      org.opencontainers.image.description="Rewrites pod tolerations in rendered Kubernetes manifests" \
      org.opencontainers.image.version=$VERSION \
      org.opencontainers.image.revision=$REVISION
# kpt and kustomize ask for the user by its name, nobody.
COPY image/passwd /etc/passwd
COPY --from=build /out/tolerate /usr/local/bin/tolerate
# A number lets Kubernetes verify runAsNonRoot.
USER 65534:65534
ENTRYPOINT ["/usr/local/bin/tolerate"]
