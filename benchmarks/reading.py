"""Reading speed beside INDRA's and PyBEL's own readers, and memory as the input grows.

    python benchmarks/reading.py DATA --peers PYTHON

PYTHON is an interpreter that has indra and pybel. The inputs are the files in DATA/samples,
repeated. Every read runs in a new process, and is timed after a first read of a tiny file, so that
neither side's imports count.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path

# Each reader is the code that imports it, and an expression that counts the claims in `path`.
OURS = ("from scigraft.tables import read", "read(path).height")
STREAMING = (
    "from scigraft.tables import convert",
    "convert(path, path + '.tsv', overwrite=True).kept",
)
INDRA = (
    "from indra.statements import stmts_from_json_file",
    "sum(len(statement.evidence) for statement in stmts_from_json_file(path))",
)
PYBEL = (
    "import pybel; manager = pybel.Manager(connection='sqlite://')",
    "sum('evidence' in edge for *_, edge in pybel.from_bel_script(path, manager=manager, "
    "no_identifier_validation=True, citation_clearing=False, allow_naked_names=True"
    ").edges(data=True))",
)
PROGRAM = """
import logging, resource, sys, time
logging.disable()
{}
for path in sys.argv[1:]:
    start = time.perf_counter()
    claims = {}
    seconds = time.perf_counter() - start
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(claims, seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024))
"""


def run(python: str, reader: tuple[str, str], path: Path) -> tuple[int, float, float]:
    """Claims read, seconds, and peak memory in MB."""
    command = [python, "-c", PROGRAM.format(*reader), str(path.with_stem("warm")), str(path)]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    claims, seconds, peak = output.split()[-3:]
    return int(claims), float(seconds), float(peak)


def write_statements(sample: Path, path: Path, claims: int = 0, size: int = 0) -> None:
    """One JSON list with at least this many pieces of evidence and bytes."""
    statements = json.loads(sample.read_bytes())
    body = json.dumps(statements)[1:-1]
    evidences = sum(len(statement["evidence"]) for statement in statements)
    copies = max(claims // evidences, size // len(body)) + 1
    with path.open("w", encoding="utf-8") as file:
        for copy in range(copies):
            file.write(("," if copy else "[") + body)
        file.write("]")


def write_script(sample: Path, path: Path, statements: int) -> None:
    """A BEL script whose copies of the sample have their own papers and genes."""
    text = sample.read_text(encoding="utf-8")
    start = text.index("SET STATEMENT_GROUP")

    def lines() -> Iterator[str]:
        left = statements
        for copy in count():
            body = re.sub(r"(HGNC:\w+)", rf"\g<1>X{copy}", text[start:])
            for line in re.sub(r'(Citation.*"\d+)"', rf'\g<1>{copy}"', body).splitlines():
                yield line + "\n"
                left -= bool(re.match(r"\w+\(.*\) \w+ ", line))
                if not left:
                    return

    with path.open("w", encoding="utf-8") as file:
        file.write(text[:start])
        file.writelines(lines())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers", default=sys.executable, help="Python with indra and pybel")
    parser.add_argument("--claims", type=int, default=100_000)
    parser.add_argument("--pybel-claims", type=int, default=10_000, help="PyBEL's part of them")
    parser.add_argument("--megabytes", type=int, nargs="*", default=[100, 1000])
    parser.add_argument("--repeats", type=int, default=3, help="of the INDRA pair; best is kept")
    options = parser.parse_args()
    samples = options.data / "samples"

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "statements.json"
        write_statements(samples / "indra_statements.json", path.with_stem("warm"))
        write_script(samples / "selventa_small.bel", path.with_name("warm.bel"), 10)
        write_statements(samples / "indra_statements.json", path, claims=options.claims)
        runs = [
            (run(sys.executable, OURS, path), run(options.peers, INDRA, path))
            for _ in range(options.repeats)
        ]
        ours, theirs = (min(side, key=lambda one: one[1]) for side in zip(*runs, strict=True))
        print(f"INDRA JSON, {path.stat().st_size / 1e6:.0f} MB")
        for name, (claims, seconds, peak) in (("scigraft", ours), ("INDRA", theirs)):
            print(f"  {name:9}{claims:9,} claims {seconds:6.2f} s {peak:5.0f} MB")
        print(f"  ratio {theirs[1] / ours[1]:.1f}", flush=True)

        script, part = Path(folder) / "all.bel", Path(folder) / "part.bel"
        write_script(samples / "selventa_small.bel", script, options.claims)
        write_script(samples / "selventa_small.bel", part, options.pybel_claims)
        ours, theirs = run(sys.executable, OURS, script), run(options.peers, PYBEL, part)
        rates = options.claims / ours[1], options.pybel_claims / theirs[1]
        print(f"BEL script, {options.claims:,} statements; PyBEL reads {options.pybel_claims:,}")
        for name, result, rate in zip(("scigraft", "PyBEL"), (ours, theirs), rates, strict=True):
            print(f"  {name:9}{result[0]:9,} claims {result[1]:6.2f} s {rate:7,.0f} statements/s")
        print(f"  ratio {rates[0] / rates[1]:.0f}", flush=True)

        print("Converting one JSON list to TSV")
        for megabytes in options.megabytes:
            write_statements(samples / "indra_statements.json", path, size=megabytes * 10**6)
            claims, seconds, peak = run(sys.executable, STREAMING, path)
            print(f"  {megabytes:5,} MB {claims:9,} claims {seconds:6.1f} s, peak {peak:.0f} MB")


if __name__ == "__main__":
    main()
