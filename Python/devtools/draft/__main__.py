"""The draft model's commands, in the order that they are run."""

import json
from pathlib import Path
from typing import Annotated

import torch
import typer

from devtools.draft import benchmark, captions, export, text_space
from devtools.draft import evaluate as evaluation
from devtools.draft import sheets as drawing
from devtools.draft import train as training
from devtools.draft.corpus import read_corpus
from devtools.draft.table import Table, prepare
from mocara.engine.checkpoint import load_checkpoint
from mocara.engine.sampler import Sampler
from mocara.runtime.paths import resources_dir

app = typer.Typer(help=__doc__, add_completion=False, pretty_exceptions_enable=False)


def _device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def _print_passes(title: str, results: dict[str, list[bool]]) -> None:
    passes = {check: sum(outcomes) for check, outcomes in results.items()}
    print(f"{title}: {sum(passes.values())} of {sum(map(len, results.values()))}", json.dumps(passes), flush=True)


@app.command()
def embed(vectors: Path) -> None:
    """Encode the captions and the benchmark's prompts into the file VECTORS."""
    sentences = captions.all_captions(captions.read_topics())
    text_space.write_vectors(vectors, text_space.open_network(_device()), sentences, benchmark.all_prompts())


@app.command()
def train(
    corpus: Path,
    vectors: Path,
    checkpoint: Path,
    seconds: float = 900,
    first_rate: float = training.Recipe.first_rate,
    last_rate: float = training.Recipe.last_rate,
    seed: int = 0,
    start: Annotated[Path | None, typer.Option(help="A checkpoint folder to go on from.")] = None,
) -> None:
    """Train on the folder CORPUS for a fixed time, and write the folder CHECKPOINT."""
    topics = captions.read_topics()
    found = text_space.read_vectors(vectors, captions.all_captions(topics))
    table = Table.of(prepare(read_corpus(corpus)), _device())
    print(f"{len(table.frames):,} frames in {len(table.texts):,} tracks, mirror images included", flush=True)
    earlier = load_checkpoint(start, _device()).denoiser if start else None
    recipe = training.Recipe(seconds, first_rate, last_rate, seed=seed)
    export.export(training.train(table, topics, found, recipe, earlier), checkpoint)


@app.command()
def evaluate(
    corpus: Path,
    vectors: Path,
    checkpoint: Path,
    takes: Path,
    seeds: int = 8,
    crops: int = 24,
    final: Annotated[bool, typer.Option(help="Score the benchmark's paraphrases, not the ones to tune on.")] = False,
) -> None:
    """Print the figures of CHECKPOINT, and keep the motion that it made in the file TAKES."""
    sampler = Sampler(load_checkpoint(checkpoint, _device()).denoiser)
    found = text_space.read_vectors(vectors, benchmark.all_prompts())
    sets = benchmark.PROMPTS if final else benchmark.DEVELOPMENT
    made = evaluation.sample_prompts(sampler, found, sets, seeds)
    drawing.write_takes(takes, made)
    for group, results in evaluation.score_prompts(made, sets).items():
        _print_passes(group, results)
    for first in ("run", "walk"):
        sequels = evaluation.sample_sequels(sampler, found, first, max(seeds // 2, 1))
        _print_passes(f"after a {first}", evaluation.score_sequels(sequels))
    for checks in (benchmark.PROMPTS["plain"], ["walk"], ["run"]):
        clips = [made["plain", check, seed] for check in checks for seed in range(seeds)]
        print(f"plain prompts ({', '.join(checks)}):", json.dumps(evaluation.smoothness(clips)), flush=True)
    held_out = evaluation.held_out_crops(read_corpus(corpus), crops)
    print("pin errors in cm:", json.dumps(evaluation.pin_errors_cm(sampler, held_out)))


@app.command()
def controls(corpus: Path) -> None:
    """Put real captures to the kinematic checks, which should pass their own action and fail the others."""
    for check, counts in evaluation.check_corpus(read_corpus(corpus)).items():
        print("{}: {} of {} of its own captures, {} of {} others".format(check, *counts))


@app.command()
def sheets(takes: Path, folder: Path, seeds: int = 2) -> None:
    """Draw TAKES into FOLDER. Look at them: the checks alone will mislead you."""
    drawing.write_sheets(folder, drawing.read_takes(takes), seeds)


@app.command()
def publish(checkpoint: Path) -> None:
    """Make CHECKPOINT the model that Mocara ships."""
    export.publish(checkpoint, resources_dir())


if __name__ == "__main__":
    app()
