# A GitHub Actions workflow: copy it to .github/workflows. UNTESTED: it has never been run.
name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: write
defaults:
  run:
    shell: bash
jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup default stable && rustup update stable
      - run: cargo test --locked
  package:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest, so that the program asks for the oldest C library.
          - system: linux
            os: ubuntu-22.04
          - system: windows
            os: ubuntu-latest
          - system: macos
            os: macos-latest
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup default stable && rustup update stable
      - if: matrix.system == 'windows'
        run: |
          rustup target add x86_64-pc-windows-gnu
          sudo apt-get update
          sudo apt-get install --yes gcc-mingw-w64-x86-64-win32 nasm nsis zip
      - if: matrix.system != 'macos'
        run: dist/package ${{ matrix.system }}
      - if: matrix.system == 'macos'
        run: |
          cargo install --locked cargo-packager --version "^0.11"
          cargo build --release --locked
          python3 dist/licences.py > target/THIRD-PARTY-LICENCES.txt
          cargo packager --config dist/Packager.toml --formats dmg
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: |
            target/dist/*.deb
            target/dist/*.tar.gz
            target/dist/*.exe
            target/dist/*.zip
            target/dist/*.dmg
  publish:
    needs: [test, package]
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" ./*
        env:
          GH_TOKEN: ${{ github.token }}
