"""How near a preview is to the full take of its seed, on the draft model.

python -m devtools.preview_report [EMBEDDINGS.npy]

The file holds `mocara embed` of `verification.PROMPTS`, for a machine that cannot fetch the text encoder.
"""

import sys

import numpy as np

from mocara.authoring.request import parse_request
from mocara.engine.model import MotionModel
from mocara.engine.plan import plan_of
from mocara.engine.store import DRAFT, locate_model
from mocara.engine.text import open_encoder
from mocara.engine.verification import PROMPTS
from mocara.motion.arrays import Floats


def main(arguments: list[str]) -> None:
    model = MotionModel(locate_model(DRAFT))
    rows = np.load(arguments[0]) if arguments else open_encoder("all-MiniLM-L6-v2", model.device).encode(PROMPTS)

    def takes_m(first_seed: int, quality: str) -> Floats:
        request = parse_request({"prompt": "each of them", "duration": 5, "quality": quality})
        plans = [plan_of(request, row[None], draft=True) for row in rows for _ in range(4)]
        return np.array(
            [model.sample(plan, seed, lambda _: None)[0].positions_m for seed, plan in enumerate(plans, first_seed)]
        )

    full_m = takes_m(0, "full")
    preview_cm, other_cm = (
        100 * np.linalg.norm(takes - full_m, axis=-1).reshape(len(rows), -1).mean(axis=1)
        for takes in (takes_m(0, "preview"), takes_m(1000, "full"))
    )
    for prompt, near_cm, far_cm in zip(
        [*PROMPTS, "All"], [*preview_cm, preview_cm.mean()], [*other_cm, other_cm.mean()], strict=True
    ):
        print(f"{prompt:<38} preview {near_cm:5.1f} cm, another seed {far_cm:5.1f} cm: {near_cm / far_cm:.2f}")


if __name__ == "__main__":
    main(sys.argv[1:])
