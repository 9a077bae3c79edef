#!/usr/bin/env bash
# For your CI: checks in seconds that your file still goes through every step. It says nothing of quality.
#   examples/smoke_test.sh pairs.csv [--text-column NAME ...]
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
nlgtool preprocess --train "$@" --out "$work/data"
nlgtool train-nlg --data "$work/data" --out "$work/model" --max-records 50 --max-steps 5 --set width=16 --set max_length=10
nlgtool generate --model "$work/model" --input "$work/data" --split valid --beam 1 --no-grounding --out "$work/texts.jsonl"
nlgtool evaluate --outputs "$work/texts.jsonl" --references "$work/data" --split valid --model "$work/model" --json
