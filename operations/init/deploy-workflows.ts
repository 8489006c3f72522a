// GitHub promises no order among a matrix's jobs, so the waves are a chain of `needs`, each calling one reusable workflow.
import { workflow } from "./workflows";

const TURNS = [1, 2, 3, 4, 5];

const INSTALL = `      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          submodules: recursive
          persist-credentials: false
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 22
      - run: npm ci --ignore-scripts
      - run: npx cdktf synth`;

const LOG_IN = `      - uses: hashicorp/setup-terraform@dfe3c3f87815947d99a8997f908cb6525fc44e9e # v4.0.1
        with:
          terraform_version: "1.15.5"
          terraform_wrapper: false
          cli_config_credentials_hostname: @{{ vars.TF_HOSTNAME || 'app.terraform.io' }}
          cli_config_credentials_token: @{{ secrets.TF_API_TOKEN }}
      - if: vars.AWS_ROLE_ARN != ''
        uses: aws-actions/configure-aws-credentials@e6de054238d6b7531b4efff3b6587d9aade6a06c # v6.2.3
        with:
          role-to-assume: @{{ vars.AWS_ROLE_ARN }}
          role-duration-seconds: @{{ vars.AWS_SESSION_SECONDS || 3600 }}
          aws-region: @{{ vars.AWS_REGION || matrix.cluster.region || 'us-east-1' }}
      - if: vars.GCP_WORKLOAD_IDENTITY_PROVIDER != ''
        uses: google-github-actions/auth@7c6bc770dae815cd3e89ee6cdf493a5fab2cc093 # v3.0.0
        with:
          workload_identity_provider: @{{ vars.GCP_WORKLOAD_IDENTITY_PROVIDER }}
          service_account: @{{ vars.GCP_SERVICE_ACCOUNT }}
      - if: matrix.cluster.kind == 'gke'
        uses: google-github-actions/setup-gcloud@aa5489c8933f4cc7a4f7d45035b3b1440c9c10db # v3.0.1
        with:
          install_components: gke-gcloud-auth-plugin
      - if: matrix.cluster.kind == 'kubernetes'
        env:
          CONTENT: @{{ secrets.KUBECONFIG }}
        run: umask 077 && mkdir -p ~/.kube && printenv CONTENT >~/.kube/config`;

function turn(number: number): string {
  return `
  turn-${number}:
    needs: [waves${number > 1 ? `, turn-${number - 1}` : ""}]
    if: fromJSON(needs.waves.outputs.waves)[${number - 1}] != null
    uses: ./.github/workflows/keelson-wave.yml
    with:
      wave: @{{ toJSON(fromJSON(needs.waves.outputs.waves)[${number - 1}]) }}
    secrets: inherit
`;
}

const DEPLOY = String.raw`# Deploys the fleet one wave at a time, and stops at the first wave that fails. To switch it on, make the environments
# that keelson-wave.yml describes, and then set the repository variable KEELSON_DEPLOY to "true".
name: Keelson deploy

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read
  id-token: write

# A newer run waits, because cancelling would kill an apply.
concurrency:
  group: keelson-deploy

jobs:
  waves:
    if: vars.KEELSON_DEPLOY == 'true'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
    outputs:
      waves: @{{ steps.list.outputs.waves }}
    steps:
${INSTALL}

      - name: List the waves
        id: list
        env:
          # The number of "turn" jobs below.
          TURNS: ${TURNS.length}
        run: |
          if ! jq -se 'all(.terraform.backend.local == null)' cdktf.out/stacks/*/cdk.tf.json >/dev/null; then
            echo "::error::A stack keeps its state in a local file, which this runner would throw away. Set a backend."
            exit 1
          fi
          npx keelson report fleet.yaml --format json >"$RUNNER_TEMP/report.json"
          waves=$(jq -c '.clusters | group_by(.wave) | map({
            number: .[0].wave,
            clusters: map({name, kind, stacks, kubeconfigCommand, region: (if .kind == "eks" then .location else null end)})
          })' "$RUNNER_TEMP/report.json")
          if [ "$(jq length <<<"$waves")" -gt "$TURNS" ]; then
            echo "::error::The fleet has more than $TURNS waves. Add a turn to keelson-deploy.yml, and raise TURNS."
            exit 1
          fi
          echo "waves=$waves" >>"$GITHUB_OUTPUT"
${TURNS.map(turn).join("")}`;

const WAVE = String.raw`# Plans one wave's clusters, waits for approval, then applies and verifies them. Wave 1 uses two environments:
#   wave-1-plan  with credentials that only read
#   wave-1       with credentials that write, and required reviewers: theirs is the approval
# Give each the variables AWS_ROLE_ARN, or GCP_WORKLOAD_IDENTITY_PROVIDER and GCP_SERVICE_ACCOUNT, for login by OIDC.
# Terraform Cloud also needs the secret TF_API_TOKEN, and a cluster of the kind "kubernetes" the secret KUBECONFIG.
name: Keelson wave

on:
  workflow_call:
    inputs:
      wave:
        description: The wave's number and clusters, as JSON.
        type: string
        required: true

permissions:
  contents: read
  id-token: write

env:
  TF_IN_AUTOMATION: "1"
  TF_INPUT: "0"

jobs:
  plan:
${clusterJob("plan", "-plan", 60)}

      - name: Plan
        run: |
          mapfile -t stacks < <(jq -r '.stacks[]' <<<"$CLUSTER")
          pending=
          for stack in "@{stacks[@]}"; do
            terraform -chdir="cdktf.out/stacks/$stack" init
            status=0
            terraform -chdir="cdktf.out/stacks/$stack" plan -lock=false -detailed-exitcode || status=$?
            if [ "$status" = 0 ]; then
              result="no changes"
            elif [ "$status" = 2 ]; then
              result="changes, which the log of this job shows"
              pending=$stack
            elif [ -n "$pending" ]; then
              # The second stack looks its cluster up, and the first may have yet to make it or to let this role in.
              result="NO PLAN. It failed while $pending has changes to apply. Read the error before you approve."
              echo "::warning::$stack: $result"
            else
              exit "$status"
            fi
            echo "- $stack: $result" >>"$GITHUB_STEP_SUMMARY"
          done

  apply:
    needs: plan
${clusterJob("apply", "", 180)}

      - name: Apply
        run: |
          mapfile -t stacks < <(jq -r '.stacks[]' <<<"$CLUSTER")
          npx keelson recover "@{stacks[@]}"
          npx cdktf deploy "@{stacks[@]}" --skip-synth --auto-approve

      - name: Verify
        run: |
          mapfile -t connect < <(jq -r '.kubeconfigCommand[]?' <<<"$CLUSTER")
          if [ "@{#connect[@]}" -gt 0 ]; then "@{connect[@]}"; fi
          # Argo CD and new nodes may need some minutes more.
          for pause in 0 30 60 120 240; do
            sleep "$pause"
            if npx keelson verify fleet.yaml "$(jq -r .name <<<"$CLUSTER")"; then exit 0; fi
          done
          exit 1
`;

/** A job that runs once for each of the wave's clusters, up to its login. */
function clusterJob(name: string, environmentSuffix: string, minutes: number): string {
  return `    name: ${name} @{{ matrix.cluster.name }}
    runs-on: ubuntu-latest
    timeout-minutes: ${minutes}
    environment: wave-@{{ fromJSON(inputs.wave).number }}${environmentSuffix}
    strategy:
      # One cluster's failure must not kill Terraform on another.
      fail-fast: false
      matrix:
        cluster: @{{ fromJSON(inputs.wave).clusters }}
    env:
      CLUSTER: @{{ toJSON(matrix.cluster) }}
    steps:
${INSTALL}
${LOG_IN}`;
}

/** The workflows that deploy a project's fleet, by their path in it. */
export const DEPLOY_WORKFLOWS: Record<string, string> = {
  ".github/workflows/keelson-deploy.yml": workflow(DEPLOY),
  ".github/workflows/keelson-wave.yml": workflow(WAVE),
};
