"""TransE (Bordes et al., 2013)."""

from abduce.graph.embeddings.translation import Translation, TranslationSettings


class TransE(Translation):
    """A fact's score is −‖h + r − t‖."""

    Settings = TranslationSettings
    name = "TransE"
    checkpoint_stage = "transe"
