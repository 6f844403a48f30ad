name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/setup
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/test

  macos-and-windows:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: macos-15
            tests: --workspace
          # The other suites drive sh.
          - os: windows-2025
            tests: --workspace --lib --bins --test portable
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/setup
      - uses: dart-lang/setup-dart@v1
        with:
          sdk: 3.12.1
      - if: runner.os == 'macOS'
        run: brew install neovim
      - run: cargo clippy --workspace --all-targets --locked -- -D warnings
      - run: cargo test --locked --no-fail-fast ${{ matrix.tests }}

  flutter:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/setup
      - uses: subosito/flutter-action@v2
        with:
          channel: stable
      - run: cargo build --locked
      - name: Create an app and run it
        working-directory: ${{ runner.temp }}
        run: |
          flutter create app
          cd app
          flutter run -d flutter-tester --vmservice-out-file ../vm-service </dev/null >../run.log 2>&1 &
          for _ in $(seq 300); do [[ -s ../vm-service ]] && exit; sleep 1; done
          cat ../run.log && exit 1
      - name: Verify, fail and roll back tasks in it
        run: scripts/try-package target/debug/cocode "$RUNNER_TEMP/app" "$(cat "$RUNNER_TEMP/vm-service")"
