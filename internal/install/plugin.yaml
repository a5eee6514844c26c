apiVersion: v1
type: postrenderer/v1
name: tolerate
version: "@VERSION@"
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: ${HELM_PLUGIN_DIR}/tolerate
      args: [--helm4-post-renderer]
    - os: windows
      command: ${HELM_PLUGIN_DIR}/tolerate.exe
      args: [--helm4-post-renderer]
