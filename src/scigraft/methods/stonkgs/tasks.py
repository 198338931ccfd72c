"""The three pre-training tasks: their batches, and their scores on held-out claims."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
import torch

from scigraft.methods.stonkgs.base import Base, Claims
from scigraft.neural import hardware
from scigraft.neural.batching import Batch, Positions, scoring_batches, training_batches
from scigraft.neural.joint import MASK, JointPretrainer
from scigraft.neural.loop import Trainer, to_device
from scigraft.neural.masking import Flags, choose, corrupt

TASKS = ("words", "nodes", "matching")
NO_PARTNER = -1


@dataclass(frozen=True)
class Score:
    """Accuracy on `count` held-out cases, beside that of always giving their commonest answer."""

    accuracy: float
    most_frequent: float
    count: int


def partners(rows: pl.DataFrame, claims: Claims, random: np.random.Generator) -> Positions:
    """For each sentence, a row whose claim it does not make, or `NO_PARTNER`.

    A permutation uses each claim as often in a mismatch as in a match. So neither a sentence nor
    a claim gives the answer away alone, as a made-up pair of nodes would.
    """
    ends = claims.nodes[:, [0, claims.nodes.shape[1] // 2]]
    pairs, sentences = list(map(frozenset, ends.tolist())), rows["evidence"].to_list()
    made, drawn = set(zip(sentences, pairs, strict=True)), random.permutation(len(rows))
    true = [(sentence, pairs[row]) in made for sentence, row in zip(sentences, drawn, strict=True)]
    return np.where(true, NO_PARTNER, drawn)


class Puzzles:
    """Some rows with words and nodes masked, each perhaps paired with a wrong claim as well."""

    def __init__(
        self,
        base: Base,
        claims: Claims,
        rows: Positions,
        others: Positions,
        random: np.random.Generator,
    ) -> None:
        self.base, self.claims, self.mismatched = base, claims, others != NO_PARTNER
        special, self.count = base.tokens.special, len(base.graph.nodes)
        self.words, self.real = claims.words(rows)
        frame = [special[role] for role in ("cls", "sep") if role in special]
        self.word_chosen = choose(self.real & ~np.isin(self.words, frame), random)
        vocabulary = base.tokens.tokenizer.get_vocab_size()
        self.shown_words = corrupt(
            self.words, self.word_chosen, special["mask"], vocabulary, random
        )
        # Wrong claims are masked too, or the lack of masks would give them away.
        self.nodes = claims.nodes[np.stack([rows, others])]
        chosen = choose(self.nodes < self.count, random)
        self.shown_nodes = corrupt(self.nodes, chosen, MASK, self.count, random)
        self.node_chosen = chosen[0]

    def cases(self) -> list[int]:
        """How many answers each of `TASKS` has."""
        pairs = len(self.words) + self.mismatched.sum()
        return [int(self.word_chosen.sum()), int(self.node_chosen.sum()), int(pairs)]

    def batch(self, part: Positions) -> Batch:
        """The arguments of `JointPretrainer` for some of the rows. Mismatched pairs come last."""
        wrong = np.flatnonzero(self.mismatched[part])
        nodes = np.concatenate([self.shown_nodes[0, part], self.shown_nodes[1, part[wrong]]])
        batch = self.base.batch(self.claims, self.shown_words[part], self.real[part], nodes)
        words, walks = self.word_chosen[part], self.node_chosen[part]
        arrays = {
            "sentences": np.concatenate([np.arange(len(part)), wrong]),
            "word_places": np.flatnonzero(np.hstack([words, np.zeros_like(walks)])),
            "node_places": np.flatnonzero(np.hstack([np.zeros_like(words), walks])),
            "words_wanted": self.words[part][words],
            "nodes_wanted": self.nodes[0, part][walks] % (self.count + 1),
            "matching_wanted": (np.arange(len(nodes)) < len(part)).astype(np.int64),
        }
        return {**batch, **{name: torch.from_numpy(array) for name, array in arrays.items()}}

    def hidden(self) -> tuple[Flags, Flags]:
        """Which of the chosen words and nodes are behind a [MASK], leaving out [SEP]."""
        words = self.shown_words == self.base.tokens.special["mask"]
        nodes = (self.shown_nodes[0] == MASK) & (self.nodes[0] >= 0)
        return words[self.word_chosen], nodes[self.node_chosen]


def puzzle_batches(
    base: Base, windows: Iterator[pl.DataFrame], trainer: Trainer, size: int, mismatches: float
) -> Iterator[Batch]:
    """Batches from the trainer's step on. They depend on the seed, and not on the processes."""
    step, first = 0, trainer.step
    for rows in windows:
        start, step = step, step + -(-len(rows) // size)
        if step <= first:
            continue
        claims, random = base.encode(rows), np.random.default_rng([trainer.seed, start, 1])
        others = partners(rows, claims, random)
        others[random.random(len(rows)) >= mismatches] = NO_PARTNER
        for number, chosen in enumerate(training_batches(claims.text.lengths, size, random), start):
            puzzles = Puzzles(base, claims, chosen, others[chosen], random)
            if number < first:
                continue
            part = trainer.share(np.arange(len(chosen)))
            batch = puzzles.batch(part)
            batch["scales"] = trainer.scale(chosen) / torch.tensor(puzzles.cases()).clamp(min=1)
            if not mismatches:
                del batch["matching_wanted"]
            yield batch


def start_from_frequencies(network: JointPretrainer, base: Base, rows: pl.DataFrame) -> None:
    """Set the output biases to how often each word and node occurs, which is slow to learn."""
    claims, count = base.encode(rows), len(base.graph.nodes)
    words, real = claims.words(np.arange(len(rows)))
    nodes = claims.nodes[claims.nodes < count] % (count + 1)
    for task, seen in (("words", words[real]), ("nodes", nodes)):
        bias = network.get_parameter(f"heads.{task}.bias")
        counts = np.bincount(seen, minlength=len(bias)) + 0.3
        bias.data.copy_(torch.tensor(np.log(counts / counts.mean())))


@torch.no_grad()
def measure(
    network: JointPretrainer, base: Base, rows: pl.DataFrame, matching: bool
) -> dict[str, Score]:
    """Score each task. Matching sees each sentence unmasked, once rightly paired and once not."""
    claims, random, device = base.encode(rows), np.random.default_rng(0), hardware.device()
    others = partners(rows, claims, random)
    answers: dict[str, list[tuple[int, int]]] = defaultdict(list)
    network.to(device).eval()
    for chosen in scoring_batches(base.examples(claims).lengths, 2_048):
        puzzles = Puzzles(base, claims, chosen, np.full(len(chosen), NO_PARTNER), random)
        batch = puzzles.batch(np.arange(len(chosen)))
        wanted = {task: batch.pop(f"{task}_wanted").numpy() for task in TASKS}
        logits = network.logits(**to_device(batch, device))
        for task, hidden in zip(("words", "nodes"), puzzles.hidden(), strict=True):
            guesses = logits[task].argmax(1).cpu().numpy()
            answers[task] += zip(guesses[hidden], wanted[task][hidden], strict=True)

        paired = chosen[others[chosen] != NO_PARTNER]
        if not matching or not len(paired):
            continue
        for truth, owners in enumerate([others[paired], paired]):
            batch = base.batch(claims, *claims.words(paired), claims.nodes[owners])
            found = network.heads["matching"](network.joint(**to_device(batch, device)))
            answers["matching"] += [(guess, truth) for guess in found.argmax(1).tolist()]
    return {task: _score(*np.array(answers[task]).T) for task in TASKS if answers[task]}


def _score(guesses: Positions, wanted: Positions) -> Score:
    commonest = np.bincount(wanted).max()
    return Score(float(np.mean(guesses == wanted)), float(commonest / len(wanted)), len(wanted))
