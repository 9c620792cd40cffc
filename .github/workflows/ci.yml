name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      # The oldest Rust that is supported, and the one whose messages the compile tests hold.
      - run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt
      - run: rustup default 1.95
      - uses: mamba-org/setup-micromamba@v2
      - run: dirname "$MAMBA_EXE" >>"$GITHUB_PATH"
      - run: .ci/run

  # Neither of these has run yet.
  windows:
    runs-on: windows-2025
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    env:
      WGPU_BACKEND: dx12
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - run: WGPU_DX12_COMPILER=fxc cargo doctor
      - name: Put DXC on the path
        run: |
          npm --prefix tests/browser ci
          cygpath --windows --absolute tests/browser/node_modules/webgpu/dist/win32-x64 >>"$GITHUB_PATH"
      - run: WGPU_DX12_COMPILER=dxc cargo doctor
      - run: WGPU_DX12_COMPILER=dxc cargo test --workspace --test gpu

  macos:
    runs-on: macos-15
    timeout-minutes: 90
    env:
      WGPU_BACKEND: metal
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - run: cargo doctor
      - run: cargo test --workspace --test gpu
