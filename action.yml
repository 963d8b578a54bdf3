name: ccunseen
description: Holds the cost of a Claude Code run to budgets, and shows where the money went.
branding:
  icon: dollar-sign
  color: blue

inputs:
  paths:
    description: What to read, one file, folder or glob on each line. Usually the execution_file of the Claude step.
    required: true
  max-cost:
    description: The most dollars, such as 5.
  max-context:
    description: The largest prompt in tokens, such as 150k.
  max-summary-share:
    description: The largest share of progress summaries, such as 10%. It needs a debug log or events among the paths.
  max-hidden-share:
    description: The largest share of unseen spend, such as 15%. It needs the run's transcripts.
  per-session:
    description: Whether those four budgets hold for each session instead of the total.
    default: "false"
  accept-floors:
    description: Whether a cost that is only a floor is judged by what is known of it. The verdict then says so.
    default: "false"
  baseline:
    description: A saved report to compare the cost with.
  max-increase:
    description: How far the cost may rise over the baseline, such as 20%.
  config:
    description: A file of budgets. The default is ccunseen.config.json, if there is one. Inputs win over it.
  prices:
    description: A file that adds to the price table.
  redact:
    description: Whether to hide paths, projects, branches and names in the summary, the comment and the report.
    default: "false"
  comment:
    description: Whether to keep one comment on the pull request up to date. It needs the permission to write pull requests.
    default: "false"
  comment-key:
    description: Each key has its own comment. The default is the workflow and the job. Give each job of a matrix its own.
  github-token:
    description: The token for the comment.
    default: ${{ github.token }}

outputs:
  status:
    description: within, over or unknown. The step passes only with within.
    value: ${{ steps.judge.outputs.status }}
  cost-usd:
    description: The cost in dollars. Empty if unknown.
    value: ${{ steps.judge.outputs.cost-usd }}
  cost-basis:
    description: reported, priced or estimated.
    value: ${{ steps.judge.outputs.cost-basis }}
  cost-is-floor:
    description: true if the real cost may be higher.
    value: ${{ steps.judge.outputs.cost-is-floor }}
  summary-share:
    description: The share of progress summaries, from 0 to 1. Empty unless it is known for all of the cost.
    value: ${{ steps.judge.outputs.summary-share }}
  unseen-share:
    description: The share that no transcript lists, from 0 to 1. Empty unless it is known for all of the cost.
    value: ${{ steps.judge.outputs.unseen-share }}
  report:
    description: The path of the JSON report, which can serve as a baseline. Empty if the inputs could not be read.
    value: ${{ steps.judge.outputs.report }}

runs:
  using: composite
  steps:
    - name: Install ccunseen
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"
    - name: Judge the budgets
      id: judge
      shell: bash
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_MAX_COST: ${{ inputs.max-cost }}
        INPUT_MAX_CONTEXT: ${{ inputs.max-context }}
        INPUT_MAX_SUMMARY_SHARE: ${{ inputs.max-summary-share }}
        INPUT_MAX_HIDDEN_SHARE: ${{ inputs.max-hidden-share }}
        INPUT_PER_SESSION: ${{ inputs.per-session }}
        INPUT_ACCEPT_FLOORS: ${{ inputs.accept-floors }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_MAX_INCREASE: ${{ inputs.max-increase }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_PRICES: ${{ inputs.prices }}
        INPUT_REDACT: ${{ inputs.redact }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_COMMENT_KEY: ${{ inputs.comment-key }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
      run: node "$GITHUB_ACTION_PATH/action/run.js"
