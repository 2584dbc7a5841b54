name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/bin/micromamba
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: ~/.cache/fieldwise-tools
          key: tools-${{ runner.os }}-${{ hashFiles('.ci/run') }}
      # FIELDWISE_THIRD_PARTY is not set, so the tests on other people's data say that they are skipped.
      - run: PATH="$RUNNER_TEMP/bin:$PATH" .ci/run
        env:
          # Ubuntu packages Chromium only as a snap, and the runner has Chrome.
          CHROMIUM: /usr/bin/google-chrome
