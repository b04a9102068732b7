#!/usr/bin/env bash
# A peer that shares nothing with us but the message files. Like any small script, it writes them in place, in parts.
#   peer.sh ask <agent> <id> <question>     peer.sh serve <agent>
set -euo pipefail
home="agents/$2"

if [ "$1" = ask ]; then
  { printf '{"id": "%s", "from": "human", "type": "question",' "$3"; sleep 0.2; printf ' "body": "%s"}\n' "$4"; } > "$home/inbox/$3.json"
  until [ -f "$home/outbox/$3.json" ]; do sleep 0.05; done
  jq -r '[.answer, .rationale, (.refs | map("- " + .) | join(","))] | map(. // "null") | join("|")' "$home/outbox/$3.json"
  exec rm "$home/outbox/$3.json"
fi

mkdir -p "$home/inbox" "$home/outbox"
trap 'rm "$home/.pid"' EXIT
echo $$ > "$home/.pid"
while sleep 0.05; do
  for file in "$home"/inbox/*.json; do
    [ -f "$file" ] || continue
    # Its answer is the question itself, so a test chooses what it says.
    body=$(jq -r .body "$file")
    { printf '%s' "${body:0:5}"; sleep 0.2; printf '%s\n' "${body:5}"; } > "$home/outbox/$(jq -r .id "$file").json"
    sleep 0.1
    rm "$file"
  done
done
