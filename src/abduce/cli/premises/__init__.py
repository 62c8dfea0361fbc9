"""The commands of `abduce premises`."""

HELP = "Prove a TPTP or SMT-LIB problem, and find the premises that its proof needs."
_NAMES = ("prove", "learn", "rank", "train", "evaluate", "install-why3", "install-lean", "train-lean")
COMMANDS = {name: f"{__name__}.{name.replace('-', '_')}:run_command" for name in _NAMES}
