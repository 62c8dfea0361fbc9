"""Train the shipped time model on the corpora of `time/train`, excluding their held-out texts."""

import logging

import timedial
from harness import create_parser, measure_time

from abduce.temporal import train
from abduce.temporal.model.time_model import SHIPPED_MODEL_DIRECTORY

SETTINGS = {"logic_weight": 1.0}  # chosen on TimeDial's dev ids, as were the default filter widths

if __name__ == "__main__":
    argument_parser = create_parser(__doc__)
    argument_parser.add_argument("--out", default=SHIPPED_MODEL_DIRECTORY)
    arguments = argument_parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("abduce").setLevel(logging.INFO)
    with measure_time() as elapsed:
        model = train(
            timedial.list_corpora(arguments.data),
            arguments.out,
            settings=SETTINGS,
            jobs=1,
            cache=timedial.LAYER_CACHE_PATH,
        )
    print(f"{elapsed.cpu / 60:.1f} CPU minutes; λ = {model.settings.logic_weight}; {model.manifest.validation}")
