"""The options that every command for game clips has."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, update_wrapper
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mocara.commands.options import RIG_HELP, MappingOption, ModelOption, QualityOption, StepsOption, chosen_character
from mocara.motion.hand_poses import HAND_POSES

if TYPE_CHECKING:
    from mocara.authoring.character_files import CharacterFile

_Hand = Annotated[str, typer.Option(metavar="POSE", help=f"{', '.join(HAND_POSES)}.")]


@dataclass(frozen=True)
class ClipOptions:
    seed: Annotated[int | None, typer.Option(help="Repeats a take. Default: drawn and recorded.")] = None
    candidates: Annotated[int, typer.Option(help="How many takes, 1 to 16. The best is written.")] = 1
    steps: StepsOption = None
    quality: QualityOption = None
    left_hand: _Hand = "relaxed"
    right_hand: _Hand = "relaxed"
    model: ModelOption = None
    character: Annotated[Path | None, typer.Option(metavar="RIG", help=f"Work on this character. {RIG_HELP}")] = None
    mapping: MappingOption = None

    @property
    def fields(self) -> dict[str, Any]:
        """Of a request."""
        return {
            "seed": self.seed,
            "candidate_count": self.candidates,
            "diffusion_steps": self.steps,
            "quality": self.quality or "full",
            "left_hand": self.left_hand.lower(),
            "right_hand": self.right_hand.lower(),
        }

    @cached_property
    def rig(self) -> "CharacterFile | None":
        return chosen_character(self.character, self.mapping)


def with_clip_options(command: Callable[..., None]) -> Callable[..., None]:
    """Typer has no groups of options. So they are added to the signature, and gathered into the first argument."""
    _, *own = inspect.signature(command).parameters.values()
    shared = inspect.signature(ClipOptions).parameters

    def gathering(**values: Any) -> None:
        command(ClipOptions(**{name: values.pop(name) for name in shared}), **values)

    parameters = [*own, *shared.values()]
    update_wrapper(gathering, command)
    gathering.__annotations__ = {each.name: each.annotation for each in parameters}
    vars(gathering)["__signature__"] = inspect.Signature(parameters)
    return gathering
