"""What the rest of `editor` imports from below, or what imports that in turn. A thread loads it ahead of them."""
# ruff: noqa: F401

import scipy.linalg  # SciPy's parts would else load at their first use, on any thread
import scipy.ndimage
import scipy.spatial.transform

from mocara.authoring import character_ranking, job, locomotion, project_mappings
from mocara.authoring.forms import edit_requests, typed_names
from mocara.authoring.records import provenance_tags, source_motion
from mocara.authoring.sequencer import blocking, keyed_fingers
from mocara.authoring.shots import run
from mocara.motion.files import pose_csv
from mocara.retarget import check, engine_result, rig_setup
