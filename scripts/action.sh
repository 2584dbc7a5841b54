#!/usr/bin/env bash
# Gets the program that action.yml runs. It needs no Node unless it builds.
#   find     gives the outputs `program`, and `key` and `folder` if that has to come from the cache or a build
#   build    builds into FOLDER
set -euo pipefail
cd "$(dirname "$0")/.."
home=$RUNNER_TEMP/fieldwise-action
if command -v sha256sum >/dev/null; then sha256=(sha256sum); else sha256=(shasum -a 256); fi

digest() { "${sha256[@]}" | cut -c1-64; }
output() { printf '%s=%s\n' "$1" "$2" >>"$GITHUB_OUTPUT"; }
fail() {
  echo "::error::$1"
  exit 2
}

# Sets `program` if the action's ref is a release that has one for this runner.
download() {
  local os arch suffix='' url folder archive expected
  # A local action has no repository and no ref. A branch or a commit may differ from the release of its version.
  [[ ${ACTION_REPOSITORY:-} && ${ACTION_REF:-} == "v$(sed -n 's/^  "version": "\(.*\)",.*/\1/p' package.json)" ]] || return 0
  case $RUNNER_OS in Linux) os=linux ;; macOS) os=darwin ;; Windows) os=windows suffix=.exe ;; *) return 0 ;; esac
  case $RUNNER_ARCH in X64) arch=amd64 ;; ARM64) arch=arm64 ;; *) return 0 ;; esac
  url=$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/$ACTION_REF
  folder=$home/$(digest <<<"$url")
  archive=fieldwise-$os-$arch.tar.gz
  if [[ ! -e $folder/github-action$suffix ]]; then
    mkdir -p "$folder"
    for name in checksums.txt "$archive"; do
      curl --fail --silent --show-error --location --retry 2 --max-time 300 --output "$folder/$name" "$url/$name" && continue
      echo "$url/$name could not be downloaded, so a build of the action's source is used."
      return 0
    done
    expected=$(awk -v name="$archive" '$2 == name { print $1 }' "$folder/checksums.txt")
    [[ $(digest <"$folder/$archive") == "$expected" ]] || fail "$url/$archive does not match the release's checksums.txt"
    # The program acts by the name that it is called.
    (cd "$folder" && tar -xzf "$archive" && mv "fieldwise$suffix" "github-action$suffix")
  fi
  program=$folder/github-action$suffix
}

# The bytecode in a build is for one version of Node. bundled.js is an output of the build.
source_digest() {
  { node --version && find package.json package-lock.json scripts src -type f ! -name bundled.js -exec "${sha256[@]}" {} +; } | LC_ALL=C sort | digest
}

case $1 in
find)
  program=''
  download
  if [[ ! $program ]]; then
    command -v node >/dev/null || fail 'This ref of fieldwise has no released program, and building it needs Node 20 or later. Add actions/setup-node before this step.'
    key=$(source_digest)
    program=$home/$key/github-action.js
    # An earlier step of the job may have left it.
    if [[ ! -e $program ]]; then
      output key "fieldwise-$RUNNER_OS-$RUNNER_ARCH-$key"
      output folder "$home/$key"
    fi
  fi
  output program "$program"
  ;;
build)
  node scripts/prepare.mjs
  mkdir -p "$FOLDER"
  cp -R dist/. "$FOLDER"
  ;;
esac
