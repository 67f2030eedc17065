#!/bin/sh
# Moves a chat from a laptop to a desktop, both of which are scratch folders that go when this ends.
# It needs no agent: a made-up transcript stands in for a chat held in Claude Code.
set -eu
examples=$(cd "$(dirname "$0")" && pwd)
tour=$(cd "$(mktemp -d)" && pwd -P)
trap 'rm -rf "$tour"' EXIT
path=$PATH:${CARGO_INSTALL_ROOT:-${CARGO_HOME:-$HOME/.cargo}}/bin
chat=7f3c9a52-1d4e-4b8a-9c60-2e5f8d71b0a4

quietly() { (cd "$tour/$machine/$project" && env -i HOME="$tour/$machine" PATH="$path" GIT_CONFIG_NOSYSTEM=1 PAGER=cat sh -c "$1"); }
show() {
    printf '\n%s:~/%s$ %s\n' "$machine" "$project" "$1"
    quietly "$1" 2>&1 | cat
}
use() {
    machine=$1 project=$2
    mkdir -p "$tour/$machine/$project"
    printf '[user]\nname = You\nemail = you@example.com\n[init]\ndefaultBranch = main\n' >"$tour/$machine/.gitconfig"
}

use laptop code/shop
quietly "git init -q --bare '$tour/origin' && git init -q && git remote add origin '$tour/origin'"
quietly 'ridealong install --agent claude >/dev/null && git add -A && git commit -qm "Add ridealong" && git push -qu origin main'
use desktop work/shop-2
quietly "git clone -q '$tour/origin' . && ridealong install >/dev/null"

# What Claude Code does: it writes the transcript, and runs the stop hook.
use laptop code/shop
root=$tour/laptop/$project
transcript=$tour/laptop/.claude/projects/$(printf %s "$root" | tr -c 'A-Za-z0-9' -)/$chat.jsonl
mkdir -p "$(dirname "$transcript")"
sed "s|@ROOT@|$root|g; s|@ID@|$chat|; s|@NOW@|$(date -u +%FT%TZ)|" "$examples/tour-chat.jsonl" >"$transcript"
printf '{"session_id":"%s","transcript_path":"%s"}' "$chat" "$transcript" | quietly 'ridealong hook claude stop'

show 'ridealong status'
show 'git add -A && git commit -qm "Retry uploads" && git push -q'
use desktop work/shop-2
show 'git pull -q'
show 'ridealong chat list'
show 'ridealong chat why upload.py'
show 'ridealong chat resume 7f3c'
