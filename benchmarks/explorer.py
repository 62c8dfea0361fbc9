"""The explorer on FB15k-237: the time of a search, how often it finds a misspelled label, and scrolling 1,000 rows.

The graph is uploaded through the page and trained with path rules, which take seconds. They give a list of rules only.
For a list of missing facts with their evidence, pass a model of the default method with --model.
"""

import gzip
import random
import string
import time
from pathlib import Path

import numpy as np
import psutil
from browser import open_browser
from harness import create_parser, print_table
from http_server import create_client, start_server

QUERY_COUNT, TYPED_QUERY_COUNT, ROW_COUNT = 200, 40, 1000
SCROLL_FRAME_COUNT, PIXELS_PER_FRAME = 300, 100
TYPE_SCRIPT = """
const [input, text, done] = arguments;
const list = document.getElementById(input.getAttribute("aria-controls"));
const start = performance.now();
new MutationObserver((_, observer) => {
  if (list.getAttribute("aria-busy") === "true") return;
  observer.disconnect();
  done(performance.now() - start);
}).observe(list, {attributeFilter: ["aria-busy"]});
input.value = text;
input.dispatchEvent(new Event("input"));
"""
SCROLL_SCRIPT = """
const [frameCount, pixels, done] = arguments;
const times = [];
const scroll = (time) => {
  scrollBy(0, pixels);
  times.push(time) > frameCount ? done(times) : requestAnimationFrame(scroll);
};
requestAnimationFrame(scroll);
"""


def misspell(label, generator):
    """Return `label` with one letter deleted, inserted, replaced, or swapped with the next."""
    index, letter = generator.randrange(len(label) - 1), generator.choice(string.ascii_lowercase)
    current, following = label[index : index + 2]
    edit = generator.choice([following, letter + current + following, letter + following, following + current])
    return label[:index] + edit + label[index + 2 :]


def measure_search(url, process, graph_id, labels):
    post, server = create_client(url), psutil.Process(process.pid)
    generator = random.Random(0)
    sample = generator.sample([label for label in labels if len(label) >= 5], QUERY_COUNT)
    queries = {
        "a prefix of 1 to 4 letters": [label[: generator.randint(1, 4)] for label in sample],
        "a whole label": sample,
        "a label with one typo": [misspell(label, generator) for label in sample],
    }
    rows = []
    for kind, texts in queries.items():
        milliseconds, found, cpu_start = [], [], sum(server.cpu_times()[:2])
        for text, label in zip(texts, sample, strict=True):
            start, (_, matches) = time.perf_counter(), post("graph/search", {"graph": graph_id, "text": text, "top": 8})
            milliseconds.append(1000 * (time.perf_counter() - start))
            found.append([label in [match["label"] for match in matches[:top]] for top in (1, 8)])
        cpu_milliseconds = 1000 * (sum(server.cpu_times()[:2]) - cpu_start) / len(texts)
        rows.append([kind, cpu_milliseconds, *np.percentile(milliseconds, [50, 95, 100]), *np.mean(found, axis=0)])
    print_table(["search", "CPU ms", "median ms", "95%", "maximum", "first", "in the top 8"], rows)
    return queries["a label with one typo"]


def measure_scrolling(page, name):
    def get_cpu_milliseconds():
        metrics = page.driver.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
        return next(1000 * metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

    assert len(page.get_texts("[role=row]")) == ROW_COUNT
    page.driver.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})
    start = get_cpu_milliseconds()
    intervals = np.diff(page.driver.execute_async_script(SCROLL_SCRIPT, SCROLL_FRAME_COUNT, PIXELS_PER_FRAME))
    cpu_milliseconds = (get_cpu_milliseconds() - start) / SCROLL_FRAME_COUNT
    page.driver.execute_cdp_cmd("Performance.disable", {})
    return name, cpu_milliseconds, *np.percentile(intervals, [50, 95])


def main():
    arguments = create_parser(__doc__)
    arguments.add_argument("--model", type=Path, help="a model of FB15k-237, by the default method")
    options = arguments.parse_args()
    facts_path, labels_path = (options.data / f"graph/FB15k-237/{name}.tsv.gz" for name in ("train", "labels"))
    served = [f"--graph={options.model}"] if options.model else []
    with start_server("--jobs=1", *served) as (url, process), open_browser() as page:
        page.open(f"{url}/#/graph")
        page.upload(facts_path, labels_path)
        page.choose(f"[aria-label='{labels_path.name}'] [name=role]", "labels")
        page.choose("[name=method]", "paths")
        page.click("Confirm and train")
        page.click("Explore it")
        graph_id = page.find("[name=graph]").get_property("value")
        with gzip.open(facts_path, "rt") as facts, gzip.open(labels_path, "rt") as lines:
            names = {name for line in facts for name in line.split()}
            labels = [label for name, label, *_ in (line.rstrip("\n").split("\t") for line in lines) if name in names]
        texts, field = measure_search(url, process, graph_id, labels)[:TYPED_QUERY_COUNT], page.find("[name=entity]")
        milliseconds = [page.driver.execute_async_script(TYPE_SCRIPT, field, text) for text in texts]
        print_table(["ms from input to suggestions, median", "95%"], [np.percentile(milliseconds, [50, 95])])

        page.open(f"{url}/#/graph?graph={graph_id}&tab=rules&top={ROW_COUNT}")
        rows = [measure_scrolling(page, "rules")]
        if options.model:
            page.open(f"{url}/#/graph?tab=complete&top={ROW_COUNT}&relation=/film/film/genre&min_probability=0")
            rows.append(measure_scrolling(page, "missing facts"))
        print_table(["1,000 rows", "CPU ms a frame", "median ms between frames", "95%"], rows)


if __name__ == "__main__":
    main()
