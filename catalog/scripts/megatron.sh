#!/bin/sh
# Runs Megatron-LM's pretrain_gpt.py under torchrun, with this script's arguments. torchrun reads the group's
# shape from the PET_* variables. Whatever keeps it from starting exits 127, which blames no hardware.
set -u

cannot() {
  printf '%s\n' "$*" >&2
  exit 127
}

command -v torchrun >/dev/null || cannot "torchrun: not found on the PATH of $(uname -n)"

megatron=
if [ -n "${MEGATRON_PATH:-}" ]; then
  places=$MEGATRON_PATH
  [ ! -f "$MEGATRON_PATH/pretrain_gpt.py" ] || megatron=$MEGATRON_PATH
else
  places="/mnt/workspace/megatron-lm /opt/megatron-lm /opt/Megatron-LM"
  for place in $places; do
    [ -n "$megatron" ] || [ ! -f "$place/pretrain_gpt.py" ] || megatron=$place
  done
fi

clone=
if [ -z "$megatron" ]; then
  [ -n "${MUSTER_SOURCE_REPO:-}" ] ||
    cannot "Megatron-LM for torchrun: not found on $(uname -n) in $places; install it there, set MEGATRON_PATH, or give sourceRepo"
  clone=$(mktemp -d) || exit 127
  trap 'rm -rf "$clone"' EXIT
  trap 'exit 143' TERM
  megatron=$clone/megatron-lm
  if ! GIT_TERMINAL_PROMPT=0 git -c advice.detachedHead=false clone --quiet --depth 1 --branch "${MUSTER_SOURCE_REF:?}" \
    -- "$MUSTER_SOURCE_REPO" "$megatron" || [ ! -f "$megatron/pretrain_gpt.py" ]; then
    cannot "Megatron-LM for torchrun: not found at $MUSTER_SOURCE_REF in sourceRepo, or $(uname -n) cannot clone it"
  fi
fi

# Megatron builds its data helpers on the first rank only, and the other nodes may have copies of their own.
datasets=$megatron/megatron/core/datasets
if [ -f "$datasets/Makefile" ] && ! ls "$datasets"/helpers_cpp*.so >/dev/null 2>&1; then
  make -s -C "$datasets" || cannot "Megatron-LM's helpers for torchrun: not found in $datasets, and make failed there"
fi

if [ -n "${MUSTER_CHECKPOINT_DIR:-}" ]; then
  # A restart must find the job's own checkpoint, and no other group or later run may.
  checkpoints=$MUSTER_CHECKPOINT_DIR/muster-${MUSTER_RUN:?}-${MUSTER_JOB:?}
  mkdir -p -- "$checkpoints" || cannot "checkpointDir for torchrun: not found on $(uname -n), and it cannot be made"
  set -- "$@" --save "$checkpoints" --load "$checkpoints"
fi

export PYTHONPATH="$megatron${PYTHONPATH:+:$PYTHONPATH}"
[ -n "$clone" ] || exec torchrun "$megatron/pretrain_gpt.py" "$@"
torchrun "$megatron/pretrain_gpt.py" "$@"
