# Add this to .gitlab-ci.yml, and put ccunseen.config.json in the repository's root.
# Set the variables ANTHROPIC_API_KEY and CCUNSEEN_TARBALL, the URL of ccunseen-0.2.0.tgz.
claude-review:
  image: node:22
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  before_script:
    - curl -fsSL "$CCUNSEEN_TARBALL" -o /tmp/ccunseen.tgz
    - npm install -g /tmp/ccunseen.tgz
    - npm install -g @anthropic-ai/claude-code@2.1.358
  script:
    # ccunseen judges after the money is spent. --max-budget-usd stops a run that goes far over.
    # A run that fails has cost money too, so it is judged before the job ends with its status.
    - >-
      ccunseen run --store "ccunseen-$CI_JOB_ID.db" --output ccunseen-report.json --
      claude -p "Review the last commit." --max-budget-usd 10 > review.md || claude_status=$?
    - ccunseen ci "ccunseen-$CI_JOB_ID.db" --junit ccunseen.xml
    - exit "${claude_status:-0}"
  artifacts:
    when: always
    paths: [review.md, ccunseen-report.json]
    reports:
      junit: ccunseen.xml
