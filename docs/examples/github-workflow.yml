# Save this as .github/workflows/claude-review.yml, and ccunseen.config.json in the repository's root.
# Install the Claude GitHub app on the repository, and set the secret ANTHROPIC_API_KEY.
# Replace OWNER with the account that has ccunseen's repository.
# If that has no tag v0.2.0, name a commit in its place.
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
      - uses: actions/checkout@v6
      - id: claude
        uses: anthropics/claude-code-action@v1
        with:
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}
          prompt: Review this pull request.
          # ccunseen judges after the money is spent. This stops a run that goes far over.
          claude_args: --max-budget-usd 10
      - id: cost
        # Also after the Claude step has failed, since that costs money too.
        if: ${{ !cancelled() }}
        uses: OWNER/ccunseen@v0.2.0
        with:
          paths: ${{ steps.claude.outputs.execution_file }}
          comment: true
      - if: ${{ !cancelled() && steps.cost.outputs.report != '' }}
        uses: actions/upload-artifact@v7
        with:
          name: ccunseen-report
          path: ${{ steps.cost.outputs.report }}
