name: Set up
description: Installs the project's Rust, and on Linux what the gated level needs

runs:
  using: composite
  steps:
    - shell: bash
      run: |
        version=$(sed -n 's/^rust-version = "\(.*\)".*/\1/p' Cargo.toml)
        rustup toolchain install "$version" --profile minimal --component clippy,rustfmt
        rustup default "$version"
    - uses: Swatinem/rust-cache@v2
    - if: runner.os == 'Linux'
      shell: bash
      run: |
        . scripts/tools.sh && confinement_tools
        sudo sysctl --ignore kernel.apparmor_restrict_unprivileged_userns=0
