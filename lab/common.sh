#!/bin/bash
# What the labs share. They source this file.

die() {
  echo "lab: $*" >&2
  exit 1
}

# skip WHY: this machine cannot hold the lab. ctest takes 77 for a skipped test.
skip() {
  [[ ${MUSTER_REQUIRE_LABS:-0} != 1 ]] || die "$*"
  echo "lab: skipped: $*" >&2
  exit 77
}

# lab_folder NAME: where the lab keeps its state. Each checkout has its own, and the path is short because it
# holds sockets.
lab_folder() {
  local checkout
  checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
  realpath -m "${LAB_DIR:-/tmp/muster-lab-$(sha256sum <<<"$checkout" | cut -c1-8)-$1}"
}

# claim_folder FOLDER: leaves it empty. Only a lab's own folder is ever emptied.
claim_folder() {
  if [[ -e $1 ]]; then
    [[ -O $1 ]] || die "$1 belongs to another user"
    [[ -e $1/.lab || -z $(ls -A "$1") ]] || die "$1 is not empty, and is not a lab's folder"
    rm -rf --one-file-system "$1"
  fi
  mkdir -p "$(dirname "$1")"
  mkdir -m 755 "$1"
  touch "$1/.lab"
}

# await SECONDS COMMAND...
await() {
  local end=$((SECONDS + $1))
  shift
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < end)) || die "timed out waiting for: $*"
    sleep 0.2
  done
}
