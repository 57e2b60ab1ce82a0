"""Sentence vectors: made once and kept in a file, so that training needs no encoder, and reshaped for learning."""

from pathlib import Path

import numpy as np
import torch

from devtools.draft.captions import Topic
from mocara.engine.store import locate_encoder
from mocara.engine.text.encoder import Network
from mocara.engine.text.minilm import MiniLm
from mocara.motion.arrays import Floats
from mocara.runtime.errors import InputError

ENCODER = "all-MiniLM-L6-v2"
_SHRINKAGE = 0.6  # of the mean variance, added in every direction, so that rare directions are not blown up
_SIDE_GAP = 10.0  # between left and right, where the sentences of a topic spread by at most 1 in any direction


def open_network(device: torch.device) -> Network:
    """The bare encoder: the engine's would keep a file for each sentence in the user's cache."""
    return MiniLm(locate_encoder(ENCODER).folders["encoder"], device)


def write_vectors(path: Path, network: Network, captions: list[str], prompts: list[str]) -> None:
    """The many captions are kept in 8 bits; the few prompts that judge the model are kept exactly."""
    vectors, exact = (network.embed(texts, lambda done: None) for texts in (captions, prompts))
    rounded = np.round(127 * vectors / np.abs(vectors).max(axis=1, keepdims=True)).astype(np.int8)
    sentences = np.array([sentence.encode() for sentence in captions + prompts])
    with path.open("wb") as file:
        np.savez(file, sentences=sentences, captions=rounded, prompts=exact)


def read_vectors(path: Path, needed: list[str]) -> dict[str, Floats]:
    with np.load(path) as arrays:
        vectors = np.concatenate([arrays["captions"], arrays["prompts"]], dtype=np.float32)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        found = {sentence.decode(): vector for sentence, vector in zip(arrays["sentences"], vectors, strict=True)}
    if missing := [sentence for sentence in needed if sentence not in found]:
        raise InputError(f"{path} lacks the sentence {missing[0]!r}. Run `embed` again.")
    return found


def whitening(topics: list[Topic], vectors: dict[str, Floats]) -> Floats:
    """`[width, width]`, to multiply row vectors by. With no offset, "no text" stays zero and it folds into a layer.

    It damps the ways in which the sentences of one topic differ, such as their subjects, and stretches the small
    difference between "left" and "right".
    """
    groups, gaps = [], []
    for topic in topics:
        left, right = (
            np.array([vectors[text] for text in side], float) for side in (topic.captions, topic.mirrored_captions)
        )
        groups += [left, right] if topic.sided else [left]
        gaps += [left - right] if topic.sided else []
    spread = np.concatenate([group - group.mean(axis=0) for group in groups])
    variances, axes = np.linalg.eigh(spread.T @ spread / len(spread))
    matrix = axes / np.sqrt(variances + _SHRINKAGE * variances.mean()) @ axes.T

    def with_length(matrix: Floats, vector: Floats, length: float) -> Floats:
        mapped = vector @ matrix
        size = np.linalg.norm(mapped)
        return matrix + (length / size - 1) * np.outer(matrix @ mapped, mapped) / size**2

    matrix = with_length(matrix, np.concatenate(groups).mean(axis=0), 8.0)
    return with_length(matrix, np.concatenate(gaps).mean(axis=0), _SIDE_GAP).astype(np.float32)
