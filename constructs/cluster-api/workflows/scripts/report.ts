import { PRELUDE, sh } from "./shell";

/** Sets `body` to the report as JSON. */
const COMPOSE = sh`
# Argo lists every failed node as quoted JSON: the step, the groups around it, and a report that was allowed to fail.
failed_step() {
  printf '%s\n' "$FAILURES" | sed 's/{\\"displayName/\n\\"displayName/g' |
    sed -e 's/\\\\\\\\/\//g' -e 's/\\\\\\"/'"'"'/g' -e 's/\\"/"/g' \
      -e 's/\\\\[nrt]/ /g' -e 's/\\\\u003c/</g' -e 's/\\\\u003e/>/g' -e 's/\\\\u0026/\&/g' |
    sed -n 's/^"displayName":"\([^"]*\)","message":"\([^"]*\)".*/\1 \2/p' |
    while read -r name reason; do
      case $name in "["* | "$WORKFLOW" | report-*) ;; *) printf '%s %s\n' "$name" "\${reason#main: Error (exit code 1): }" ;; esac
    done | sed -n 1p
}

text() {
  printf '"%s"' "$(printf '%s' "$1" | tr -c ' -~' ' ' | cut -c 1-1000 | sed 's/[\\"]/\\&/g')"
}

if [ "$PHASE" != Succeeded ]; then
  failed=$(failed_step)
  STATUS=error
  STEP=\${failed%% *}
  MESSAGE=\${failed#* }
  [ -n "$MESSAGE" ] || MESSAGE="The workflow ended as $PHASE."
fi
case $STATUS in
  installing | running | deleting | deleted | error) ;;
  *) fail "The status must be installing, running, deleting, deleted or error." ;;
esac

body=
while read -r field fact; do
  case $fact in
    cluster) value=$(text "$CLUSTER") ;;
    namespace) value=$(text "$NAMESPACE") ;;
    status) value=$(cat "$CONFIG/$STATUS") ;;
    step) value=$(text "$STEP") ;;
    message) value=$(text "$MESSAGE") ;;
    workflow) value=$(text "$WORKFLOW") ;;
  esac
  body="$body,\"$field\":$value"
done <"$CONFIG/fields"
body="{\${body#,}}"
printf '%s\n' "$body"
`;

/** `send` sets `state` to what went wrong. The token never stands in a command's arguments. */
const DELIVER = sh`
TOKEN=
if [ -n "\${TOKEN_FILE:-}" ]; then
  [ -s "$TOKEN_FILE" ] || fail "The Secret that should hold the token is missing, or lacks the key."
  TOKEN=$(tr -d '\r\n' <"$TOKEN_FILE")
fi

retries=$(cat "$CONFIG/retries")
pause=$POLL_SECONDS
until send; do
  [ "$retries" -gt 0 ] || fail "The report was not delivered. $state"
  echo "$state Trying again in $pause seconds."
  sleep "$pause"
  retries=$((retries - 1))
  pause=$((pause > 30 ? 60 : pause * 2))
done
`;

export const REPORT_TO_LOG = sh`
${PRELUDE}
${COMPOSE}`;

export const REPORT_BY_HTTP = sh`
${PRELUDE}
${COMPOSE}
send() {
  code=$({ [ -z "$TOKEN" ] || printf 'Authorization: Bearer %s\n' "$TOKEN"; } |
    curl --silent --show-error --globoff --max-time 30 --output /dev/null --write-out '%{http_code}' \
      --header @- --header 'Content-Type: application/json' --data-raw "$body" --url "$(cat "$CONFIG/url")") || code=none
  case $code in
    2??) return 0 ;;
    none) state="The server did not answer." ;;
    408 | 429 | 5??) state="The server answered $code." ;;
    *) fail "The report was refused. The server answered $code." ;;
  esac
  return 1
}

${DELIVER}`;

export const REPORT_BY_GRPC = sh`
${PRELUDE}
${COMPOSE}
send() {
  set -- -max-time 30 -d "$body"
  [ "$PLAINTEXT" = false ] || set -- "$@" -plaintext
  [ ! -e "$CONFIG/status.proto" ] || set -- "$@" -import-path "$CONFIG" -proto status.proto
  [ -z "$TOKEN" ] || set -- "$@" -expand-headers -H 'authorization: Bearer \${TOKEN}'
  state=$(TOKEN=$TOKEN grpcurl "$@" "$(cat "$CONFIG/address")" "$(cat "$CONFIG/method")" 2>&1)
}

${DELIVER}`;
