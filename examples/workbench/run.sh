#!/bin/bash
# Pushes a project into a sandbox, fixes its failing test, commits, and opens it in a browser.
#
# Usage: run.sh [SANDBOX FLAGS]
set -euo pipefail

step() {
  printf '\n==> %s\n' "$1"
}

run_tests() {
  cloche exec "$box" -- python3 -B -m unittest </dev/null 2>&1
}

# Prints the page once its scripts have run. The browser can reach nothing but previews.
render() {
  local flags=(
    --headless --dump-dom --virtual-time-budget=10000 --log-level=3
    --user-data-dir="$profile" --no-first-run --disable-extensions --disable-sync
    --disable-background-networking --disable-component-update --disable-breakpad
    --no-proxy-server --host-resolver-rules="MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND"
  )
  # Chromium's own sandbox refuses to start as root.
  ((EUID != 0)) || flags+=(--no-sandbox)

  # It writes to these folders whatever its profile.
  XDG_CONFIG_HOME=$profile XDG_CACHE_HOME=$profile chromium "${flags[@]}" "$1"
}

box=$(cloche create "$@")
profile=$(mktemp -d)
trap 'rm -rf "$profile"; cloche rm "$box"' EXIT

step "Push the project"
cloche cp "$(dirname "$0")/project/." "$box:/work"
cloche exec "$box" -- git init --quiet --initial-branch=main </dev/null
cloche git add "$box"
cloche git commit "$box" --message "Start the shop"

step "Run the tests"
if run_tests; then
  echo "a test should have failed" >&2
  exit 1
fi

step "Fix the bug"
cloche search "$box" 'item\.cents' --include '*.py'
cloche replace "$box" 'sum\((item\.cents) for' 'sum(\1 * item.count for' --include '*.py'
cloche git diff "$box"

step "Run the tests again"
run_tests

step "Commit"
cloche git commit "$box" --all --message "Charge for every unit of an item"

step "Start the server"
server=$(cloche process start "$box" -- python3 -B server.py 8000)
exec {log}< <(cloche process logs "$box" "$server" --follow)
read -r -u "$log" first_line
echo "$first_line"

step "Open the preview"
url=$(cloche preview "$box" 8000 --ttl 5m)
echo "$url"
render "$url"

cloche process signal "$box" "$server"
cat <&"$log"
