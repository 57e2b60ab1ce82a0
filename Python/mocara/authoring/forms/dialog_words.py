"""What the dialogs say, in Qt and in the editor's own details view."""

from typing import NamedTuple

PROMPT_TITLE = "Mocara Prompt"
PROMPT_LABEL = "Describe the motion you want Kimodo to generate."
PROMPT_HELP = (
    "Keep it short and about the action, with no scene setting. Start with one verb and one adverb or mood, as in "
    '"wearily climbs up", then iterate. Mood words do change the result.'
)
SEED_HELP = "Enter it as the Fixed Seed to repeat this take."


class Option(NamedTuple):
    label: str
    tip: str


_RECOVERY = "If it is empty or wrong: Re-Detect Retargeters; run the Retarget Wizard and re-detect; or choose one here."
# By the field of `TrackSettings`.
TRACK_OPTIONS = {
    "forward_retargeter": Option(
        "Forward Retargeter", f"SOMA to the character. It puts the generated motion on the character. {_RECOVERY}"
    ),
    "reverse_retargeter": Option(
        "Reverse Retargeter", f"The character to SOMA. It converts your keyed poses into constraints. {_RECOVERY}"
    ),
    "transition_frames": Option(
        "Num Transition Frames",
        "How many frames blend one section into the next. High values suit very different neighbours, but can flatten "
        'the later prompt: in one trial 30 frames did, and 2 obeyed a "stand still" that 5 ignored. Low values keep '
        "each section closer to its prompt and make the join sharper. With one section it has no effect.",
    ),
    "random_seed": Option("Seed Mode", "Fixed repeats a take. Random draws a new seed for every generation."),
    "fixed_seed": Option("Fixed Seed", "The same scene and seed give the same motion. Another gives another take."),
    "use_control_rig": Option(
        "Use Control Rig Constraints",
        "Sends the poses at the Control Rig's keys with the prompts. When it is off, keys have no influence.",
    ),
    "root_path": Option("Root Path", "A spline actor in the level for the character to follow, at a natural pace."),
}
