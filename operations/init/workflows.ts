// Two workflows, because a pull request from a fork runs code that nobody has reviewed. The first runs it with no
// secret and no right to write. The second may write, and runs nothing of the pull request's.

const REVIEW = String.raw`# Checks the fleet and works out what a pull request changes. It runs the pull request's code, so it gets no secrets
# and cannot write. keelson-comment.yml posts the summary.
name: Keelson review

on:
  pull_request:
    types: [opened, edited, reopened, synchronize]

permissions:
  contents: read

concurrency:
  group: keelson-review-@{{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      # The pull request merged into its base branch, which is thus HEAD^1.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          # Earlier commits stand in for a base that cannot be synthesized.
          fetch-depth: 0
          submodules: recursive
          persist-credentials: false
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 22
      - run: npm ci --ignore-scripts

      - name: Check
        run: if [ -f fleet.yaml ]; then npx keelson check fleet.yaml --format github; fi

      # This compares what "cdktf synth" writes on each side, so it sees main.ts too.
      - name: Compare
        env:
          DESCRIPTION: @{{ github.event.pull_request.body }}
        run: |
          sides=(--base HEAD^1)
          # Another version of Keelson may write other JSON for the same file, so the base then uses its own.
          if ! git diff --quiet HEAD^1 HEAD -- package-lock.json && git cat-file -e HEAD^1:./cdktf.json 2>/dev/null; then
            git worktree add --quiet --detach "$RUNNER_TEMP/base" HEAD^1
            git -C "$RUNNER_TEMP/base" submodule --quiet update --init --recursive
            base="$RUNNER_TEMP/base/$(git rev-parse --show-prefix)"
            # A base that cannot be synthesized must not stop the commit that mends it.
            if (cd "$base" && npm ci --ignore-scripts) && npx keelson diff "$base" "$base" >/dev/null; then
              sides=("$base" .)
            fi
          fi

          # Each line "Acknowledge: STACK:ADDRESS" in the description accepts one change. Add --strict below to
          # require such a line for a risky change too.
          mapfile -t flags < <(tr -d '\r' <<<"$DESCRIPTION" | sed -nE 's/^Acknowledge: +(.*[^ ]) *$/--acknowledge=\1/p')

          status=0
          npx keelson diff "@{sides[@]}" "@{flags[@]}" --format markdown >"$RUNNER_TEMP/summary.md" || status=$?
          cat "$RUNNER_TEMP/summary.md" >>"$GITHUB_STEP_SUMMARY"
          exit "$status"

      - if: @{{ !cancelled() }}
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: keelson-summary
          path: @{{ runner.temp }}/summary.md
          if-no-files-found: ignore
          overwrite: true
          retention-days: 1
`;

const COMMENT = String.raw`# Posts the summary that keelson-review.yml made. It may write to pull requests, so it checks nothing out, and treats
# the summary as text. GitHub runs it only from the default branch.
name: Keelson comment

on:
  workflow_run:
    workflows: [Keelson review]
    types: [completed]

permissions:
  actions: read
  pull-requests: write

concurrency:
  group: keelson-comment-@{{ github.event.workflow_run.head_sha }}

jobs:
  comment:
    if: github.event.workflow_run.event == 'pull_request' && github.event.workflow_run.conclusion != 'cancelled'
    runs-on: ubuntu-latest
    timeout-minutes: 5
    env:
      GH_TOKEN: @{{ github.token }}
      GH_REPO: @{{ github.repository }}
      RUN_ID: @{{ github.event.workflow_run.id }}
      RUN_URL: @{{ github.event.workflow_run.html_url }}
      HEAD_SHA: @{{ github.event.workflow_run.head_sha }}
      HEAD_BRANCH: @{{ github.event.workflow_run.head_branch }}
      HEAD_OWNER: @{{ github.event.workflow_run.head_repository.owner.login }}
    steps:
      - name: Post the summary
        run: |
          # GitHub says which pull request this is: the artifact could name any.
          number=$(gh api --method GET "repos/$GH_REPO/pulls" -f "head=$HEAD_OWNER:$HEAD_BRANCH" \
            --jq 'map(select(.head.sha == env.HEAD_SHA))[0].number // empty')
          if [ -z "$number" ]; then
            echo "The pull request is closed, or has a newer commit."
            exit 0
          fi

          gh run download "$RUN_ID" --name keelson-summary --dir "$RUNNER_TEMP/artifact" || true
          summary="$RUNNER_TEMP/artifact/summary.md"
          {
            printf '<!-- keelson-review -->\nFrom [the run for %s](%s).\n\n' "$HEAD_SHA" "$RUN_URL"
            if [ -f "$summary" ] && [ -s "$summary" ] && [ ! -L "$summary" ]; then
              head -c 64000 "$summary"
            else
              echo "## Keelson: the review failed before it made a summary"
            fi
          } >"$RUNNER_TEMP/comment.md"

          earlier=$(gh api --paginate "repos/$GH_REPO/issues/$number/comments" \
            --jq '.[] | select(.user.login == "github-actions[bot]" and (.body | startswith("<!-- keelson-review -->"))) | .id' | tail -n 1)
          if [ -n "$earlier" ]; then
            gh api --silent --method PATCH "repos/$GH_REPO/issues/comments/$earlier" -F "body=@$RUNNER_TEMP/comment.md"
          else
            gh api --silent "repos/$GH_REPO/issues/$number/comments" -F "body=@$RUNNER_TEMP/comment.md"
          fi
`;

/** In a workflow's text, `@{` stands for the dollar sign and brace that would start a substitution in TypeScript. */
export function workflow(text: string): string {
  return text.replaceAll("@{", () => "${");
}

/** The GitHub Actions workflows of a CDKTF project that has Keelson installed, by their path in it. */
export const WORKFLOWS: Record<string, string> = {
  ".github/workflows/keelson-review.yml": workflow(REVIEW),
  ".github/workflows/keelson-comment.yml": workflow(COMMENT),
};
