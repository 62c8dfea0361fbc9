"""Train the shipped trees of the Lean selector, on the training modules of Init and Std. Needs `lake` on PATH."""

from harness import create_parser
from premises_lean_data import hide_held_out_proofs, load_modules, train_model

from abduce.premises.rankers.lean.model import SHIPPED_MODEL

if __name__ == "__main__":
    create_parser(__doc__).parse_args()
    train_model(hide_held_out_proofs(load_modules())).save(SHIPPED_MODEL)
