name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - name: Allow the namespace that seals the real agents
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  test:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: cargo test --locked

  build:
    if: startsWith(github.ref, 'refs/tags/')
    needs: linux
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      NAME: ridealong-${{ github.ref_name }}-${{ matrix.target }}
      PROGRAM: target/${{ matrix.target }}/release/ridealong${{ matrix.suffix }}
      LIBZ_SYS_STATIC: "1"
    steps:
      - uses: actions/checkout@v4
      - run: cargo build --release --locked --target ${{ matrix.target }}
      - name: Pack it with its manual pages and completions
        run: |
          mkdir -p "$NAME/completions"
          cp "$PROGRAM" LICENSE README.md "$NAME"
          "$PROGRAM" man "$NAME/man"
          for shell in bash zsh fish powershell; do
            "$PROGRAM" completions "$shell" >"$NAME/completions/ridealong.$shell"
          done
          tar czf "$NAME.tar.gz" "$NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: ${{ env.NAME }}.tar.gz

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes ./*.tar.gz
        env:
          GH_TOKEN: ${{ github.token }}
