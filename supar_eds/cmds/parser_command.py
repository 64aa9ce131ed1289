"""`train`, `evaluate` and `predict`, which the three parser commands share."""

import argparse
import json
from dataclasses import dataclass
from itertools import islice
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from supar_eds import formats
from supar_eds.cmds.predictions import resolve_output_format, write_predictions
from supar_eds.cmds.runner import log_to_file
from supar_eds.cmds.settings_flags import add_setting_flags, collect_settings
from supar_eds.errors import SettingsError
from supar_eds.formats.common.files import is_piped
from supar_eds.formats.common.output_guard import check_not_overwritten
from supar_eds.formats.common.validation import require_text
from supar_eds.registry import get_parser_entry
from supar_eds.settings.encoder import EncoderSettings

if TYPE_CHECKING:
    from supar_eds.inference.predictor import Predictor

# As in SuPar, these flags may come before the command as well as after it.
_GLOBAL_SETTINGS = ("device", "threads", "seed", "local_rank")


@dataclass(frozen=True)
class ParserCommand:
    """The `train`, `evaluate` and `predict` subcommands of one registered parser."""

    name: str
    """The parser's name in the registry."""
    piped_format: str = "conllu"
    """The format that `predict` writes to standard output."""
    extra_prediction_settings: tuple[str, ...] = ()
    """The settings, besides those of scope `run`, that have flags in `evaluate` and `predict`."""

    @property
    def settings(self) -> type[EncoderSettings]:
        """The parser's settings class."""
        return resolve_name(get_parser_entry(self.name).settings_path)

    def add_arguments(self, parser: argparse.ArgumentParser) -> Any:
        """Add the subcommands and their flags to `parser`, and return its subparsers action."""
        subparsers = parser.add_subparsers(title="commands", dest="mode", required=True)
        train = subparsers.add_parser("train", help="train a parser")
        evaluate = subparsers.add_parser("evaluate", help="score a parser on gold graphs")
        predict = subparsers.add_parser("predict", help="write a parser's predictions")
        for subparser in (parser, train, evaluate, predict):
            subparser.add_argument(
                "--path", "-p", default=argparse.SUPPRESS, help="model directory, or the name of a bundled model"
            )
            subparser.add_argument(
                "--conf", "-c", default=argparse.SUPPRESS, help="INI file of settings; flags override it"
            )
        add_setting_flags(parser, self.settings, _GLOBAL_SETTINGS)

        train.add_argument("--train", required=True, help="training graphs")
        train.add_argument("--dev", required=True, help="graphs that select the best epoch")
        train.add_argument("--test", help="graphs to score the finished model on")
        train.add_argument("--build", "-b", action="store_true", help="train a new model, and replace PATH on success")
        train.add_argument("--checkpoint", action="store_true", help="resume the unfinished run, if there is one")
        train.add_argument("--init", metavar="MODEL", help="fine-tune this model")
        add_setting_flags(train, self.settings)

        for subparser in (evaluate, predict):
            subparser.add_argument("--data", required=True, help="graphs, or - for standard input")
            subparser.add_argument(
                "--nodes", dest="from_text", action="store_true", help="ignore the nodes, and parse the text"
            )
            add_setting_flags(
                subparser,
                self.settings,
                [*self.settings.list_names("run"), *_GLOBAL_SETTINGS, "precision", *self.extra_prediction_settings],
            )
        evaluate.add_argument("--json", action="store_true", help="print the scores as JSON")
        predict.add_argument(
            "--pred", default="-", help=f"output file (default: {self.piped_format} on standard output)"
        )
        predict.add_argument("--prob", action="store_true", help="write probabilities too")
        return subparsers

    def run_command(self, args: argparse.Namespace) -> int:
        """Run the subcommand `args.mode`, and return its exit status."""
        if "path" not in args:
            raise SettingsError("the model path is required: pass it with -p")
        settings = collect_settings(args, self.settings)
        # Report a missing file before torch is imported, which takes seconds.
        for name in ("train", "dev", "test"):
            if getattr(args, name, None) not in (None, "-"):
                formats.read(getattr(args, name))
        return {"train": self._run_train, "evaluate": self._run_evaluate, "predict": self._run_predict}[args.mode](
            args, settings
        )

    def _run_train(self, args: argparse.Namespace, settings: dict[str, Any]) -> int:
        from supar_eds.loading import check_model_framework
        from supar_eds.storage.model_directory import ModelDirectory, get_checkpoint_path, is_model
        from supar_eds.storage.model_lock import lock_model_path
        from supar_eds.storage.run_settings import resolve_run_settings

        with lock_model_path(args.path):
            is_resuming = args.checkpoint and is_model(get_checkpoint_path(args.path))
            # `build` checks these too, but only after torch is imported, which takes seconds.
            if not is_resuming:
                initial_model = None if args.init is None else ModelDirectory.open_model(args.init)
                if initial_model is None:
                    flag_names = (name for name in settings if name in args)
                    self.settings().apply_changes(settings).check_requirements(flag_names)
                elif not is_piped(args.train):
                    check_model_framework(self.name, args.init, islice(formats.read(args.train), 1))
                _, settings = resolve_run_settings(self.settings, self.name, settings, initial_model)
            parser_class = resolve_name(get_parser_entry(self.name).trainable_path)
            if is_resuming:
                parser = parser_class.load(args.path, checkpoint=True, **settings)
            else:
                parser = parser_class.build(args.path, args.train, args.build, args.init, **settings)
            with log_to_file(f"{parser.path}.train.log"):
                parser.train(args.train, args.dev, args.test)
        return 0

    def load_predictor(self, args: argparse.Namespace, settings: dict[str, Any]) -> Predictor:
        """Load the model that `evaluate` and `predict` run."""
        from supar_eds.loading import load_parser_model

        return load_parser_model(self.name, args.path, **settings)

    def _run_evaluate(self, args: argparse.Namespace, settings: dict[str, Any]) -> int:
        from supar_eds.scoring.table import format_scores

        scores = self.load_predictor(args, settings).evaluate(args.data, args.from_text)
        print(json.dumps(scores) if args.json else format_scores(scores))
        return 0

    def _run_predict(self, args: argparse.Namespace, settings: dict[str, Any]) -> int:
        from supar_eds.formats.text_input import is_plain_text, read_texts

        format = resolve_output_format(args.pred, self.piped_format if args.pred == "-" else None)
        piped = is_piped(args.data)
        check_not_overwritten([args.data], args.pred)
        nodes = args.from_text or is_plain_text(args.data)
        graphs = read_texts(args.data, layout="lines") if nodes else require_text(formats.read(args.data), args.data)
        parser = self.load_predictor(args, settings)
        graph_path = None if nodes else args.data
        return write_predictions(
            parser, graphs, args.pred, format, nodes=nodes, prob=args.prob, piped=piped, graph_path=graph_path
        )
