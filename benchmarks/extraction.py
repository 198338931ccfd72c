"""Triple extraction: its F1 on CaRB, and its speed and memory beside parsing alone.

python benchmarks/extraction.py DATA SCORER [--papers N]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from joblib import Parallel, cpu_count, delayed

from scigraft.text.parsing import BATCH_SENTENCES, DEFAULT_PARSER, load_parser
from scigraft.text.prose import is_prose, split_sentences

SENTENCES_PER_TASK = 500


def extract(*arguments: Any) -> tuple[float, float]:
    """Run `graph extract`. Return its seconds, and the peak megabytes of its largest process."""
    command = [sys.executable, "-m", "scigraft", "graph", "extract", *map(str, arguments)]
    started = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, command, os.environ), 0)
    if status:
        sys.exit("graph extract failed")
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - started, usage.ru_maxrss * unit / 1e6


def carb(gold: Path, scorer: Path, scratch: Path) -> str:
    sentences, triples = scratch / "carb.jsonl", scratch / "carb.tsv"
    score = [sys.executable, scorer, gold]
    sentences.write_bytes(subprocess.check_output([*score, "--sentences"]))
    extract(sentences, "-o", scratch / "carb", "--raw", "--triples", triples)
    return subprocess.check_output([*score, triples], text=True).strip()


def sentences_of(corpus: Path) -> Iterator[str]:
    """The sentences that extraction parses."""
    with corpus.open(encoding="utf-8") as lines:
        for line in lines:
            yield from filter(is_prose, dict.fromkeys(split_sentences(json.loads(line)["text"])))


def parse_alone(sentences: list[str]) -> None:
    for _ in load_parser(DEFAULT_PARSER).pipeline.pipe(sentences, batch_size=BATCH_SENTENCES):
        pass


@cache
def stock_pipeline() -> Any:
    import spacy

    return spacy.load(DEFAULT_PARSER, exclude=["ner", "lemmatizer"])


def parse_with_stock_spacy(sentences: list[str]) -> None:
    for _ in stock_pipeline().pipe(sentences):
        pass


def rate(parse: Callable[[list[str]], None], sentences: list[str]) -> float:
    """Sentences a second on every core, once the processes have started and loaded."""
    size = SENTENCES_PER_TASK
    tasks = [sentences[start : start + size] for start in range(0, len(sentences), size)]
    with Parallel(cpu_count(), batch_size=1) as run:
        run(delayed(parse)(tasks[0]) for _ in range(2 * cpu_count()))
        started = time.perf_counter()
        run(delayed(parse)(task) for task in tasks)
        return len(sentences) / (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds corpus/")
    parser.add_argument("scorer", type=Path, help="the script that scores triples against CaRB")
    parser.add_argument("--papers", type=int, help="use only the first N papers")
    parser.add_argument("--sample", type=int, default=30_000, help="sentences for parsing alone")
    options = parser.parse_args()
    # Worker processes find the parsing functions by this module's name.
    sys.path.insert(0, str(Path(__file__).parent))
    import extraction

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        score = carb(options.data / "corpus/carb.dev.tsv", options.scorer, scratch)
        print(f"CaRB, with --raw: {score}", flush=True)

        corpus = scratch / "papers.jsonl"
        with (options.data / "corpus/acl_papers.jsonl").open("rb") as lines, corpus.open("wb") as f:
            f.writelines(islice(lines, options.papers))
        seconds, megabytes = extract(corpus, "-o", scratch / "graph")
        sentences = list(sentences_of(corpus))

    speed = len(sentences) / seconds
    print(
        f"graph extract on {cpu_count()} cores: {len(sentences):,} sentences in {seconds:.0f} s "
        f"with start-up, {speed:,.0f} a second; its largest process peaks at {megabytes:,.0f} MB"
    )
    sample = sentences[:: -(-len(sentences) // options.sample)]
    baselines = {
        "the same pipeline, parsing alone": (extraction.parse_alone, sample),
        "stock spaCy without NER and lemmas": (extraction.parse_with_stock_spacy, sample[::3]),
    }
    for name, (parse, part) in baselines.items():
        alone = rate(parse, part)
        print(
            f"{name}: {alone:,.0f} a second on {len(part):,} of them, without start-up; "
            f"extraction runs at {speed / alone:.0%} of that"
        )


if __name__ == "__main__":
    main()
