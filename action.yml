name: fieldwise
description: Show on a pull request what a Kubernetes apply will really change.
inputs:
  args:
    description: >-
      The arguments of fieldwise, without -o, such as "plan -f deploy/". Words are split at white space, and quotes keep
      a word together. No shell reads them.
    required: true
  working-directory:
    description: The folder to run in.
    default: '.'
  comment:
    description: Whether to keep a comment on the pull request up to date.
    default: 'true'
  comment-key:
    description: Tells this step's comment from those of other fieldwise steps on the same pull request.
    default: fieldwise
  fail-on:
    description: '"refused" fails the step on exit codes 2 and 3, "changes" on 1 too, and "error" only on 2.'
    default: refused
  token:
    description: A token that may write to pull requests.
    default: ${{ github.token }}
outputs:
  exit-code:
    description: The exit code of fieldwise.
    value: ${{ steps.fieldwise.outputs.exit-code }}
runs:
  using: composite
  steps:
    - name: Build fieldwise
      shell: bash
      run: node "$GITHUB_ACTION_PATH/scripts/prepare.mjs"
    - id: fieldwise
      name: Run fieldwise
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_COMMENT_KEY: ${{ inputs.comment-key }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: node "$GITHUB_ACTION_PATH/dist/github-action.js"
