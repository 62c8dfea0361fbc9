"""Learn the superposition prover's schedule on the tuning problems.

Each candidate slice runs once on each problem, and the outcomes are kept in the cache. A greedy portfolio of those
trials becomes the schedule. The table compares it, by cross-validation, with a schedule for each class of problems.
"""

import json
import time
from collections import Counter
from importlib.resources import files

from harness import CACHE, create_parser, print_table
from premises_tuning import load_tuning_problems

from abduce.premises.logic.syntax import Kind
from abduce.premises.provers.attempts import Attempt, AttemptRunner
from abduce.premises.provers.backends import SaturationProver, find_provers
from abduce.premises.provers.pool import acquire_workers
from abduce.premises.provers.schedule import Slice

TRIAL_SECONDS = 0.04
CANDIDATES = [
    Slice("superposition", *row, TRIAL_SECONDS)
    for row in (
        ("", 128),
        ("lookahead=1 input=1 ordering=relevance", 256),
        ("network=3 weight=3 depth=2 ordering=arity equation=20", 32),
        ("sos=1 positive=1", 128),
        ("positive=1 ordering=unfolding", 48),
        ("lookahead=1 ordering=unfolding split=0", 64),
        ("input=6 ground=40 ordering=arity", 512),
        ("sos=1 positive=1 lookahead=1", 512),
        ("network=8 weight=0 input=1 equation=20", 128),
        ("network=0 weight=5 depth=2 negative=1000 eager=32", 24),
        ("positive=1 lookahead=1 input=2 ordering=arity", 256),
        ("sos=1 positive=1 negative=8 ordering=unfolding", 40),
    )
]
# A problem that this many trials have proved within 0.01 s is left out of later trials, since any schedule proves it.
EASY_TRIAL_COUNT = 2
OTHER_CLASS_WEIGHT = 0.25
REPEAT_WEIGHT = 0.15  # A problem keeps this part of its weight when a slice proves it, which favours robust slices.
GREEDY_SECONDS, SCHEDULE_SECONDS = 0.4, 1.6
FOLD_COUNT = 4


def run_trial(entry, problems, runner):
    """Return the CPU time of the slice's proof of each problem that it proves."""
    cache_path = CACHE / "schedule-outcomes.json"
    cache = json.loads(cache_path.read_text()) if cache_path.exists() else {}
    outcomes, start = cache.setdefault(json.dumps(entry), {}), time.monotonic()
    if pending := [name for name in problems if name not in outcomes]:
        for name in pending:
            prover = find_provers([entry.prover])[entry.prover]
            attempt = Attempt(prover, entry.options, problems[name].get_slice(entry.size), entry.seconds)
            refutation = runner.find_refutation([attempt], time.monotonic() + 60)
            outcomes[name] = refutation and refutation[1].cpu_seconds
        cache_path.write_text(json.dumps(cache))
        proved_count = sum(outcomes[name] is not None for name in problems)
        print(f"{proved_count} of {len(problems)} in {time.monotonic() - start:.0f} s: {entry}", flush=True)
    return {name: seconds for name, seconds in outcomes.items() if seconds is not None and name in problems}


def run_trials(problems):
    """Return the times of each candidate's proofs, and the easy problems."""
    SaturationProver.load_kernels()
    trials, quick_counts = {}, Counter()
    with acquire_workers(1) as workers:
        for entry in CANDIDATES:
            remaining = {name: problems[name] for name in problems if quick_counts[name] < EASY_TRIAL_COUNT}
            trials[entry] = run_trial(entry, remaining, AttemptRunner(workers))
            quick_counts.update(name for name, seconds in trials[entry].items() if seconds < 0.01)
    return trials, {name for name, count in quick_counts.items() if count >= EASY_TRIAL_COUNT}


def build_greedy_schedule(trials, seconds, weights, overhead=0.005):
    """Select slices that take `seconds` in total, each time the one that proves the most weight per second.

    `trials` maps each slice to the CPU time of each proof that it found. This is the greedy rule of Streeter and
    Golovin for portfolios: every prefix of the result is a good schedule for its own length.
    """
    selected, weights, limits = [], dict(weights), dict.fromkeys(trials, 0.0)
    while True:
        candidates = []
        for trial, times in trials.items():
            gain = 0.0
            for elapsed, problem in sorted((elapsed, problem) for problem, elapsed in times.items()):
                gain += weights.get(problem, 0) if elapsed > limits[trial] else 0
                limit = round(elapsed * 1.25 + 0.01, 3)  # Times vary, and other problems need a little more or less.
                if gain and 2.5 * limits[trial] < limit <= seconds:
                    candidates.append((gain / (limit + overhead), trial, limit))
        if not candidates:
            return selected
        _, trial, limit = max(candidates)
        selected.append(trial._replace(seconds=limit))
        for problem, elapsed in trials[trial].items():
            if problem in weights and limits[trial] < elapsed <= limit:
                weights[problem] *= REPEAT_WEIGHT
        limits[trial], seconds = limit, seconds - limit - overhead


def find_proved_problems(schedule, trials):
    """Return the problems that `schedule` proves according to `trials`."""
    return {
        problem
        for entry in schedule
        for trial, times in trials.items()
        if trial[:3] == entry[:3]
        for problem, elapsed in times.items()
        if elapsed <= entry.seconds
    }


def classify_shape(premises, goals):
    """Large atoms are typical of equational problems, and of higher-order logic in a first-order encoding."""
    if len(premises) <= 128:
        return "small"
    kinds = Counter(node.kind for statement in (*goals, *premises[:32]) for node in statement.formula.nodes)
    return "nested" if kinds[Kind.FUNCTION] > 1.5 * (kinds[Kind.PREDICATE] + kinds[Kind.EQUALITY]) else "flat"


def build_schedules(trials, shapes, seconds, other_class_weight):
    """Return a schedule for each class. `shapes` maps the training problems to their classes."""
    return {
        shape: build_greedy_schedule(
            trials, seconds, {name: 1 if other == shape else other_class_weight for name, other in shapes.items()}
        )
        for shape in sorted(set(shapes.values()))
    }


def extend_schedule(schedule):
    """Append the strategies of `schedule` again with twice the premises, for longer than the trials measured."""
    extended = list(schedule)
    for prover, options, size in dict.fromkeys(entry[:3] for entry in schedule):
        if sum(entry.seconds for entry in extended) < SCHEDULE_SECONDS:
            extended.append(Slice(prover, options, 2 * size, 4 * TRIAL_SECONDS))
    return extended


def cross_validate(trials, shapes, seconds, other_class_weight):
    proved_count = 0
    for fold in range(FOLD_COUNT):
        held_out = set(list(shapes)[fold::FOLD_COUNT])
        training = {name: shape for name, shape in shapes.items() if name not in held_out}
        for shape, schedule in build_schedules(trials, training, seconds, other_class_weight).items():
            proved_count += sum(shapes[name] == shape for name in find_proved_problems(schedule, trials) & held_out)
    return proved_count


if __name__ == "__main__":
    argument_parser = create_parser(__doc__)
    argument_parser.add_argument("--write", action="store_true", help="replace the package's schedule")
    arguments = argument_parser.parse_args()
    problems = load_tuning_problems(arguments.data)
    trials, easy = run_trials(problems)
    shapes = {name: classify_shape(*problem) for name, problem in problems.items() if name not in easy}
    best_count = max(len(times.keys() - easy) for times in trials.values())
    print(f"{len(easy)} problems are easy. Of the other {len(shapes)}, the best single slice proves {best_count}.")
    rows = [
        [seconds, *(cross_validate(trials, shapes, seconds, weight) for weight in (OTHER_CLASS_WEIGHT, 1))]
        for seconds in (0.1, GREEDY_SECONDS)
    ]
    print_table(["Seconds", "Proved with a schedule for each class", "With one schedule"], rows)
    if arguments.write:  # The first candidate comes first, because it proves most of the easy problems.
        first, *others = CANDIDATES
        weights = dict.fromkeys(shapes.keys() - trials[first].keys(), 1)
        greedy = build_greedy_schedule({entry: trials[entry] for entry in others}, GREEDY_SECONDS, weights)
        lines = ",\n".join(map(json.dumps, extend_schedule([first, *greedy])))
        files("abduce.premises.provers").joinpath("schedule.json").write_text(f"[\n{lines}\n]\n")
