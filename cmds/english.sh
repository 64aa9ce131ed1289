# Functions for the recipes of the bundled models, which source this file.
. cmds/setup.sh
data=data/redwoods

# is_built FILE: succeeds if an earlier run has written this step's output.
is_built() {
    [ -f "$1" ] && echo "keeping $1 from an earlier run; to rebuild it, remove it and the later steps' outputs" >&2
}

# prepare_data CHECKOUT TEXT_FILE...: writes the gold graphs and the unlabeled text. An empty CHECKOUT is downloaded.
prepare_data() {
    checkout=${1:-}
    [ $# -eq 0 ] || shift
    is_built $data/train.conllu || supar-eds data redwoods --split redwoods ${checkout:+--source "$checkout"} -o $data
    is_built $data/lists.conllu || python data_conversion/long_lists.py $data -o $data/lists.conllu
    is_built $data/extra.txt || python data_conversion/extra_text.py $data "$@" ${checkout:+--source "$checkout"}
    is_built $data/train-with-lists.conllu || {
        cat $data/train.conllu $data/lists.conllu > $data/train-with-lists.part
        mv $data/train-with-lists.part $data/train-with-lists.conllu
    }
}

# train_model NAME FLAGS...: trains exp/NAME with cmds/NAME.ini. A finished model is kept, and a stopped run resumes.
train_model() {
    name=$1
    shift
    is_built exp/$name/model.json || supar-eds biaffine_sdp train -p exp/$name -c cmds/$name.ini --checkpoint --cuda-graphs \
        --train $data/train-with-lists.conllu --dev $data/dev.conllu --semi $data/semi/erg.smi "$@"
}

# bundle_model MODEL NAME: copies MODEL into the package as NAME, with 8-bit weights.
bundle_model() {
    python -c "
from supar_eds.nodes.parser import TextParser
TextParser.load('$1', device='-1').save('supar_eds/models/$2', small=True)"
}

# bundle_student NAME: distills the teacher into exp/NAME, and copies that into the package.
bundle_student() {
    train_model $1 --teacher exp/en-teacher --unlabelled $data/extra.txt $data/varied.txt
    bundle_model exp/$1 $1
}
