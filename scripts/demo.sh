#!/bin/sh
# Shows the main job on a throwaway vault.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset TVAULT_PASSPHRASE_FILE TVAULT_PROJECT
export PATH="$root/bin:$PATH" TVAULT_DIR="$scratch/vault" TVAULT_PASSPHRASE='only for this demo'

show() {
  printf '\n$ %s\n' "$1"
  eval "$1"
}

show 'tvault init'
show 'echo dummy_51Hq8ZrTn4vXw2LbK7 | tvault set STRIPE_KEY --stdin -d "A dummy key"'
show 'tvault list'
show "tvault run --only STRIPE_KEY -- sh -c 'echo \$STRIPE_KEY; echo \$STRIPE_KEY | base64'"
