#!/usr/bin/env bash
# Writes the shell completions that go into the release archives.
set -euo pipefail
cd "$(dirname "$0")/.."

# The release's own flags, so that its build for this machine is compiled once.
completion() { CGO_ENABLED=0 go run -trimpath . completion "$1"; }

mkdir -p completions
completion bash >completions/winnow.bash
completion zsh >completions/_winnow
completion fish >completions/winnow.fish
completion powershell >completions/winnow.ps1
