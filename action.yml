name: Umpire audit
description: Judges each commit of a pull request again, and puts the review on the job's summary.

inputs:
  test:
    description: The test command. Without it, that of umpire.toml or the one that Umpire detects.
    default: ""
  folder:
    description: The project's folder in the repository.
    default: .
  allow-approved:
    description: Take the word of the approvals that were pushed under refs/umpire-approvals/.
    default: "true"
  fail-on-review:
    description: Fail while a commit is for review and not approved. A refused commit always fails.
    default: "true"

outputs:
  exit-code:
    description: "That of `umpire audit`: 0, 10 if a commit is refused, or 11 if one is for review."
    value: ${{ steps.audit.outputs.exit-code }}

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        echo "digest=$(find Cargo.lock src-tauri/crates -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)" >>"$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/umpire
        key: umpire-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        rustup toolchain install 1.95.0 --profile minimal --no-self-update
        cargo +1.95.0 install --locked --path src-tauri/crates/cli --root "$RUNNER_TEMP/umpire"
    - id: audit
      shell: bash
      working-directory: ${{ inputs.folder }}
      env:
        BASE: ${{ github.event.pull_request.base.sha }}
        HEAD: ${{ github.event.pull_request.head.sha }}
        TEST: ${{ inputs.test }}
        ALLOW_APPROVED: ${{ inputs.allow-approved }}
        FAIL_ON_REVIEW: ${{ inputs.fail-on-review }}
      run: PATH="$RUNNER_TEMP/umpire/bin:$PATH" bash "$GITHUB_ACTION_PATH/.github/audit.sh"
