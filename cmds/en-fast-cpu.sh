#!/bin/sh
# Distill en-accurate into a pruned MiniLM model, and put that in the package as en-fast.
# Usage, from the top of a clone: cmds/en-fast-cpu.sh MODEL ERG_CHECKOUT TEXT_FILE...
# An empty ERG_CHECKOUT is downloaded. Each TEXT_FILE has one sentence per line.
set -eu
[ $# -ge 3 ] || { echo "usage: $0 MODEL ERG_CHECKOUT TEXT_FILE..." >&2; exit 2; }
. cmds/english.sh
initial_model=$1
shift
prepare_data "$@"
shift

# The text is a sample of each file, and a sample of the sentences with lists, which are rare.
awk -v RS= -v ORS='\n\n' 'NR % 6 == 1' $data/train.conllu | cat - $data/lists.conllu > $data/sample.conllu
{
    for file in "$@"; do
        awk 'NR == FNR { allowed[$0]; next } $0 in allowed && NF <= 38' $data/extra.txt "$file" |
            shuf -n 19000 --random-source $data/lists.conllu
    done
    grep -E '(,( [^ ,]+){1,2}){4},? (and|or) ' $data/extra.txt | awk 'NF <= 30' | shuf -n 2500 --random-source $data/lists.conllu
} > $data/sample.txt

is_built exp/en-fast-cpu/model.json || supar-eds biaffine_sdp train -p exp/en-fast-cpu -c cmds/en-fast-cpu.ini --checkpoint \
    --init "$initial_model" --train $data/sample.conllu --dev $data/dev.conllu --teacher en-accurate --unlabelled $data/sample.txt
bundle_model exp/en-fast-cpu en-fast
