"""Train the transition parser on the five frameworks, and print the tables of docs/transition-results.md."""

from typing import NamedTuple

from common import corpora
from common.runs import Run, Workspace, build_argument_parser, finish_runs
from common.tables import Row, print_table

from supar_eds.scoring.metrics import score_pairs

TRANSITION_COMMAND = "transition_mrp"
SEMI_FLAG = "--semi {deepbank}/semi/erg.smi"
HIGH_DROPOUT_FLAGS = "--dropout 0.25 --bert-dropout 0.1 --word-dropout 0.1"
ENCODER_FLAGS = {"pretrained": "", "static": "--encoder lstm"}


class FrameworkSetup(NamedTuple):
    """The corpus, epoch count, metric and additional training flags of one framework."""

    corpus: str
    epochs: int
    metric: str
    flags: str = ""


FRAMEWORKS = {
    "dm": FrameworkSetup("dm", 20, "sdp"),
    "psd": FrameworkSetup("psd", 20, "sdp"),
    "eds": FrameworkSetup("subset", 1, "edm", SEMI_FLAG),
    "ucca": FrameworkSetup("ucca", 6, "ucca"),
    "amr": FrameworkSetup("amr", 10, "smatch-mtool"),
}
RUNS = [
    *(
        Run(
            f"{name}-{encoder}",
            TRANSITION_COMMAND,
            setup.corpus,
            f"--framework {name} --epochs {setup.epochs} --patience {setup.epochs} {encoder_flags} {setup.flags}",
        )
        for name, setup in FRAMEWORKS.items()
        for encoder, encoder_flags in ENCODER_FLAGS.items()
        if (name, encoder) != ("ucca", "pretrained")
    ),
    Run(
        "ucca-en-fast",
        TRANSITION_COMMAND,
        "ucca",
        "--bert en-fast --epochs 6 --batch-size 400 --lr 3e-4 --head-lr 1.5e-3 --unfreeze 0.05 " + HIGH_DROPOUT_FLAGS,
    ),
    Run("ucca-roberta", TRANSITION_COMMAND, "ucca"),
    Run("ucca-en-accurate", TRANSITION_COMMAND, "ucca", recipe="transition/from-en-accurate.ini"),
    Run("ucca-wiki-roberta", TRANSITION_COMMAND, "ucca-wiki"),
    Run("ucca-wiki", TRANSITION_COMMAND, "ucca-wiki", recipe="transition/from-en-accurate.ini"),
    Run("dm-derived-subset", TRANSITION_COMMAND, "derived-dm-subset", recipe="transition/from-en-fast.ini"),
    Run("dm-derived", TRANSITION_COMMAND, "derived-dm", recipe="transition/from-en-fast.ini"),
    Run(
        "dm-derived-biaffine",
        "biaffine_sdp",
        "derived-dm-frames",
        "--nodes --bert en-fast --epochs 1 --batch-size 500 --lr 3e-4 --freeze 0.99",
        from_text=True,
    ),
    Run("amr-en-fast", TRANSITION_COMMAND, "amr", "--bert en-fast --bert-pooling ends"),
    Run("eds-full", TRANSITION_COMMAND, "deepbank", f"--framework eds --epochs 3 {SEMI_FLAG}"),
    Run("eds-biaffine", "biaffine_sdp", "subset", f"--nodes --epochs 1 {SEMI_FLAG}", from_text=True),
    Run("ewt-transition", TRANSITION_COMMAND, "ewt", "--framework dm --epochs 1"),
    Run("ewt-1", "biaffine_sdp", "ewt", "--epochs 1"),
]


def evaluate_run(workspace: Workspace, run: Run) -> Row:
    """Return the table row of `run`."""
    metric = "sdp" if run.data == "ewt" else FRAMEWORKS[run.name.partition("-")[0]].metric
    dev_pairs = workspace.read_prediction_pairs(run, "dev")
    test_pairs = workspace.read_prediction_pairs(run, "test")
    scores = [score_pairs(pairs, metric)["all"]["f"] for pairs in (dev_pairs, test_pairs)]
    mrp_f1 = "" if run.data == "ewt" else score_pairs(test_pairs, "mrp")["all"]["f"]
    epoch_count = len(workspace.read_history(run))
    return [run.name, epoch_count, f"{workspace.compute_cpu_minutes(run):.1f}", metric, *scores, mrp_f1]


def main() -> None:
    """Finish the runs, and print their table."""
    args = build_argument_parser(__doc__, "deepbank", "corpora").parse_args()
    workspace = Workspace(args.output_directory, args.threads, deepbank=args.deepbank)
    corpora.prepare_redwoods(workspace, args.deepbank)
    corpora.prepare_enhanced_ewt(workspace, args.corpora)
    corpora.prepare_mrp_corpora(workspace, args.corpora)
    corpora.prepare_derived_dm(workspace, args.deepbank)
    corpora.prepare_ucca_wiki(workspace, args.corpora)
    finished_runs = finish_runs(workspace, RUNS, args.only)
    if not args.only:
        header = ["run", "epochs", "CPU minutes", "metric", "dev", "test", "MRP F1, test"]
        print_table(header, (evaluate_run(workspace, run) for run in finished_runs.values()))


if __name__ == "__main__":
    main()
