#!/bin/sh
# Prepare the data and train the teacher of the bundled models. Run it again to resume.
# Usage, from the top of a clone: cmds/en-teacher.sh [an ERG checkout, or "" to download it] [unlabeled text files]
set -eu
. cmds/english.sh
prepare_data "$@"
# The variants do not depend on the teacher, so the two steps share the GPU.
is_built $data/varied.txt || python data_conversion/varied_text.py $data --copies 7 --model FacebookAI/roberta-large &
variants_pid=$!
train_model en-teacher
wait $variants_pid
