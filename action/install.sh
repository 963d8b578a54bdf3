#!/usr/bin/env bash
# Makes the Action's own copy of ccunseen ready to run. The lockfile pins every package, and none runs an install script.
set -euo pipefail
cd "$(dirname "$0")/.."

if ! node -e 'const [major, minor] = process.versions.node.split(".").map(Number); process.exit(major > 20 || (major === 20 && minor >= 19) ? 0 : 1)'; then
  echo "::error title=ccunseen cannot start::It needs Node 20.19 or later. Add actions/setup-node before this step."
  exit 2
fi

# The build writes this file last.
if [ -f dist/bundle/scanner.wasm ] && [ -d node_modules ]; then exit 0; fi

version=$(node -p 'require("./package.json").version')
tarball="${GITHUB_SERVER_URL:-}/${ACTION_REPOSITORY:-}/releases/download/v$version/ccunseen-$version.tgz"

# Only a release's tag has a tarball that is known to be of this source.
if [ "${ACTION_REF:-}" = "v$version" ] && curl -fsSL --max-time 60 "$tarball" | tar -xzf - --strip-components=1 package/dist; then
  npm ci --omit=dev --ignore-scripts --no-audit --no-fund
else
  echo "No built release was found for this ref, so ccunseen is compiled."
  npm ci --include=dev --ignore-scripts --no-audit --no-fund
  npm run build
fi
