"""The settings of a time model's architecture, training and inference."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge, Gt, Le

from abduce.core.models.registry import MethodRegistry
from abduce.core.models.settings import declare_setting

DEFAULT_ENCODER = "answerdotai/ModernBERT-base"
VALUE_HEADS = MethodRegistry("method", __package__, {"density": "heads:DensityHead", "lecter": "heads:RegressionHead"})


@dataclass(frozen=True)
class Settings:
    method: str = "density"  # a name in VALUE_HEADS
    encoder: str = DEFAULT_ENCODER  # a model name on Hugging Face, or a directory
    revision: str | None = None  # the encoder's commit, tag or branch on the hub; a trained model records the commit
    tune: Literal["heads", "adapters", "top", "all"] = "adapters"  # what is trained in addition to the heads
    tuned_layer_count: Annotated[int, Ge(1)] = declare_setting("layers", 6)  # the output of lower layers is cached
    adapter_rank: Annotated[int, Ge(1), Le(256)] = declare_setting("rank", 16)
    training_window_size: Annotated[int, Ge(16), Le(512)] = declare_setting("window", 64)  # in tokens
    inference_window_size: Annotated[int, Ge(16), Le(512)] = declare_setting("context", 96)
    # The maximum number of times outside a window that are added to it, each with a few words of context.
    max_excerpts: Annotated[int, Ge(0), Le(32)] = declare_setting("excerpts", 8, legacy=0)
    max_samples: Annotated[int, Ge(1)] = declare_setting("samples", 18_000)
    epochs: Annotated[int, Ge(0)] = 1  # 0 scores values with the pretrained encoder alone, without the validator
    batch_size: Annotated[int, Ge(1), Le(900)] = declare_setting("batch", 16)
    learning_rate: Annotated[float, Gt(0)] = declare_setting("rate", 1e-3)  # of the heads; the encoder's is a fraction
    # Whether the regression head corrects the mean of the encoder's word probabilities, or starts from zero.
    has_word_prior: bool = declare_setting("word_prior", True, legacy=False)
    value_loss: bool = True  # False: the masked-language-model loss replaces it (an ablation of the paper)
    logic_loss: bool = True  # False: only the value head scores values (the paper's other ablation)
    logic_weight: Annotated[float, Ge(0)] | None = None  # λ; None selects it on the held-out texts
    use_arithmetic: bool = declare_setting("arithmetic", True)  # whether `fill` applies the constraints of `check`
    smoothing: Annotated[float, Ge(0)] = 2.0  # the width of the fit's Gaussian filter, in units of `Scale.deviation`
    # The factors by which that filter is wider when an option is scored: a value near a probable one is plausible too.
    score_widening: Annotated[float, Ge(0)] = declare_setting("widening", 2.0, legacy=1.0)
    clock_score_widening: Annotated[float, Ge(0)] = declare_setting("clock_widening", 1.5, legacy=1.0)
