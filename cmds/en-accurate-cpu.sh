#!/bin/sh
# Extend an 8-layer roberta-base model to 12 layers, refit its lexicon, train it, and put it in the package as en-accurate.
# Usage, from the top of a clone: cmds/en-accurate-cpu.sh MODEL [ERG_CHECKOUT]
set -eu
[ $# -ge 1 ] || { echo "usage: $0 MODEL [ERG_CHECKOUT]" >&2; exit 2; }
. cmds/english.sh
prepare_data "${2:-}"

# The upper layers read a mix of layers 8 to 12. Reading layer 12 alone would discard what they have learned.
is_built exp/en-accurate-extended/model.json || python -c "
import sys, tempfile
from supar_eds.lexicon.lookup import Lexicon
from supar_eds.nodes.parser import TextParser
from supar_eds.training.warm_start import copy_weights

with tempfile.TemporaryDirectory() as directory:
    parser = TextParser.load(sys.argv[1], precision='fp32')
    parser.transform.rules.lexicon = Lexicon()
    parser.save(f'{directory}/initial')
    extended = TextParser.build(
        f'{directory}/extended', '$data/train-with-lists.conllu', init=f'{directory}/initial', semi='$data/semi/erg.smi',
        new_encoder=True, bert='FacebookAI/roberta-base', bert_depth=12, n_bert_layers=5, lora_rank=parser.args.lora_rank,
    )
    copy_weights(parser.model.state_dict(), extended.model, by_suffix=False)
    extended.save('exp/en-accurate-extended')
" "$1"

is_built exp/en-accurate-cpu/model.json || supar-eds biaffine_sdp train -p exp/en-accurate-cpu -c cmds/en-accurate-cpu.ini --checkpoint \
    --init exp/en-accurate-extended --train $data/train-with-lists.conllu --dev $data/dev.conllu
bundle_model exp/en-accurate-cpu en-accurate
