#!/bin/sh
# Train en-accurate, distil it into en-fast, and put both in the package. Run it again to resume.
# Usage, from the top of a clone: cmds/en-fast.sh [an ERG checkout, or "" to download it] [more text, such as EWT's train file]
set -eu
. cmds/english.sh
cmds/en-accurate.sh "${1:-}"
made $data/extra.txt || python data_conversion/extra_text.py $data ${2:+"$2"} ${1:+--source "$1"}
made $data/varied.txt || python data_conversion/varied_text.py $data
made $data/labelled.conllu || python data_conversion/label_text.py $data/extra.txt $data/varied.txt \
    --teacher en-accurate --student exp/en-fast -o $data/labelled.conllu
cat $data/train.conllu $data/labelled.conllu > $data/distil.conllu
train distil $data/distil.conllu --init exp/en-fast
bundle distil en-fast
