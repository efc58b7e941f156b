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
  package:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest, so that the program asks for the oldest C library.
          - os: ubuntu-22.04
          - os: windows-latest
            format: nsis
          - os: macos-latest
            format: dmg
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup default stable && rustup update stable
      - run: cargo test --locked
      - if: ${{ !matrix.format }}
        run: dist/package
      - if: ${{ matrix.format }}
        run: |
          cargo install --locked cargo-packager --version "^0.11"
          cargo build --release --locked
          python dist/licences.py > target/THIRD-PARTY-LICENCES.txt
          cargo packager --config dist/Packager.toml --formats ${{ matrix.format }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: |
            target/dist/*.deb
            target/dist/*.tar.gz
            target/dist/*.exe
            target/dist/*.dmg
  publish:
    needs: package
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" ./*
        env:
          GH_TOKEN: ${{ github.token }}
