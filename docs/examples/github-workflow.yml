# Set the variable CCUNSEEN_SOURCE to ccunseen's git URL (git+https://…), and the secret ANTHROPIC_API_KEY.
name: Claude review
on: pull_request

permissions:
  contents: read
  pull-requests: write
  id-token: write

jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - id: claude
        uses: anthropics/claude-code-action@v1
        with:
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}
          prompt: Review this pull request.
      - name: Hold the cost to its budget
        # The Action leaves no file when it skips.
        if: ${{ !cancelled() && steps.claude.outputs.execution_file != '' }}
        env:
          CCUNSEEN_SOURCE: ${{ vars.CCUNSEEN_SOURCE }}
          EXECUTION_FILE: ${{ steps.claude.outputs.execution_file }}
        run: |
          npm install --prefix "$RUNNER_TEMP/tools" "$CCUNSEEN_SOURCE"
          "$RUNNER_TEMP/tools/node_modules/.bin/ccunseen" ci "$EXECUTION_FILE" --max-cost 5 --max-context 150k
