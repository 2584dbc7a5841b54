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
    - id: find
      name: Download fieldwise, if this ref is a release
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" find
    - id: cache
      name: Restore a build of fieldwise
      if: steps.find.outputs.key != ''
      uses: actions/cache/restore@v4
      with:
        key: ${{ steps.find.outputs.key }}
        path: ${{ steps.find.outputs.folder }}
    - name: Build fieldwise
      if: steps.find.outputs.key != '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      env:
        FOLDER: ${{ steps.find.outputs.folder }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" build
    # Saved at once, since a cache is not saved at the end of a job that fails, as this one does for a refused plan.
    - name: Save the build
      if: steps.find.outputs.key != '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        key: ${{ steps.find.outputs.key }}
        path: ${{ steps.find.outputs.folder }}
    - id: fieldwise
      name: Run fieldwise
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PROGRAM: ${{ steps.find.outputs.program }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_COMMENT_KEY: ${{ inputs.comment-key }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: exec "$PROGRAM"
