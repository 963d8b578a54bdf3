name: Release
on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  # Apart from the jobs that publish, so that no build tool runs with their rights.
  pack:
    needs: test
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          package-manager-cache: false
      - run: npm ci
      - run: bash scripts/pack-release.sh "$GITHUB_REF_NAME" "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" release
      - uses: actions/upload-artifact@v7
        with:
          name: release
          path: release

  github:
    needs: pack
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: release
      - run: gh release create "$GITHUB_REF_NAME" ./ccunseen-*.tgz --verify-tag --notes-file notes.md
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}

  npm:
    needs: pack
    runs-on: ubuntu-latest
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: release
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          package-manager-cache: false
      # The first release needs the token. After it, npm can be set to trust this workflow instead.
      - run: |
          registry=$(npm config get registry)
          if [ -n "$NPM_TOKEN" ]; then npm config set "${registry#*:}:_authToken" "$NPM_TOKEN"; fi
          npm publish ./ccunseen-*.tgz --provenance --access public
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
