name: Release

on:
  push:
    tags: ['v[0-9]+.[0-9]+.[0-9]+']

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # The program is a copy of the Node that builds it, so each platform builds its own.
  program:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm ci --ignore-scripts
      - run: npm run build:standalone
      - run: node scripts/release.mjs archive standalone release
      - name: Run the program from its archive
        run: |
          mkdir unpacked && tar -xzf release/*.tar.gz -C unpacked
          plan=(plan -f examples/plan/app.yaml --live examples/plan/live.yaml)
          status=0
          unpacked/fieldwise "${plan[@]}" > standalone.txt || status=$?
          test "$status" = 3
          node dist/cli.js "${plan[@]}" > package.txt || true
          diff package.txt standalone.txt
      - if: matrix.runner == 'ubuntu-24.04'
        uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/bin/micromamba
          init-shell: none
      - if: matrix.runner == 'ubuntu-24.04'
        run: PATH="$RUNNER_TEMP/bin:$PATH" npx vitest run --project system test/project/standalone
        env:
          FIELDWISE_STANDALONE: unpacked
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: release
          if-no-files-found: error

  publish:
    needs: program
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: actions/download-artifact@v4
        with:
          path: release
          merge-multiple: true
      - run: npm ci --ignore-scripts
      - run: npm pack --pack-destination release
      - run: node scripts/release.mjs index release "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" "$GITHUB_REF_NAME"
      - run: gh release create "$GITHUB_REF_NAME" release/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
