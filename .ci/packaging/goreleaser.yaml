# make dist runs this as a snapshot, which needs no tag and no remote and publishes nothing.
version: 2
project_name: halfspan

snapshot:
  version_template: "{{ .Env.VERSION }}"

builds:
  - main: ./cmd/halfspan
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["{{ .Env.GO_LDFLAGS }}"]

archives:
  - format_overrides: [{goos: windows, formats: [zip]}]
    builds_info: &root {owner: root, group: root, mode: 0755}
    files:
      - {src: README.md, info: &readable {<<: *root, mode: 0644}}
      - {src: CHANGELOG.md, info: *readable}
      - {src: docs, info: *readable}

checksum:
  name_template: checksums.txt

nfpms:
  - formats: [deb]
    maintainer: Halfspan maintainers
    section: net
    priority: optional
    description: |-
      proxy that holds AI agents to the jobs that a site publishes
      Each action is checked and given a single-use permit, and a person signs
      the risky ones with a passkey.
    dependencies: [passwd, ca-certificates]
    recommends: [postgresql]
    suggests: [chromium | google-chrome-stable]
    umask: 0o022
    contents:
      - {src: .ci/packaging/halfspan.service, dst: /usr/lib/systemd/system/halfspan.service, file_info: {mode: 0644}}
      - {src: .ci/packaging/environment, dst: /etc/halfspan/environment, type: config, file_info: {mode: 0600}}
      - {src: cmd/halfspan/completions/halfspan.bash, dst: /usr/share/bash-completion/completions/halfspan, file_info: {mode: 0644}}
      - {src: cmd/halfspan/completions/halfspan.zsh, dst: /usr/share/zsh/vendor-completions/_halfspan, file_info: {mode: 0644}}
      - {src: cmd/halfspan/completions/halfspan.fish, dst: /usr/share/fish/vendor_completions.d/halfspan.fish, file_info: {mode: 0644}}
      - {src: "./*.md", dst: /usr/share/doc/halfspan/, file_info: {mode: 0644}}
      - {src: docs, dst: /usr/share/doc/halfspan/docs/, file_info: {mode: 0644}}
    scripts:
      postinstall: .ci/packaging/postinst
      preremove: .ci/packaging/prerm
      postremove: .ci/packaging/postrm
