version: 2
project_name: winnow

before:
  hooks:
    - scripts/completions.sh

builds:
  - env: [CGO_ENABLED=0]
    targets: [linux_amd64_v1, linux_arm64, darwin_amd64_v1, darwin_arm64, windows_amd64_v1]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - wrap_in_directory: true
    files: [README.md, CHANGELOG.md, LICENSE, docs/*, completions/*]
    format_overrides:
      - goos: windows
        formats: [zip]

changelog:
  disable: true
