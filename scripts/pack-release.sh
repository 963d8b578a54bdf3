#!/usr/bin/env bash
# Usage: pack-release.sh TAG REPOSITORY_URL FOLDER. Writes the tarball and the release's notes to FOLDER.
set -euo pipefail
tag=$1 repository=$2 folder=$3

version=$(node -p 'require("./package.json").version')
if [ "$tag" != "v$version" ]; then
  echo "The tag $tag is not v$version, the version in package.json." >&2
  exit 1
fi
mkdir -p "$folder"
awk -v version="$version" '/^## / { wanted = $2 == version; next } wanted' CHANGELOG.md >"$folder/notes.md"
if [ ! -s "$folder/notes.md" ]; then
  echo "CHANGELOG.md has no section for $version." >&2
  exit 1
fi
# npm accepts provenance only from the repository that the package names.
npm pkg set repository.type=git "repository.url=git+$repository.git"
npm pack --silent --pack-destination "$folder"
