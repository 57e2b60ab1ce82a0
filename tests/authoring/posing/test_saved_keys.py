import json
from dataclasses import replace

import pytest

from mocara.authoring.history import read_history
from mocara.authoring.posing import refining
from mocara.authoring.posing.edits import Edits, edits_path, read_edits, write_edits
from mocara.authoring.posing.keys import PoseKey
from mocara.authoring.posing.session import Change, Session
from mocara.authoring.posing.waypoints import Waypoint
from mocara.retarget.source import SOMA
from mocara.runtime.errors import InputError
from tests.data_paths import PARITY
from tests.posed_takes import made_by, made_up_take, rig
from tests.sample_records import add_take

BASELINE = PARITY.parent / "pose-keys-1.keys"
HAND = PoseKey("LeftHand", 12, (0, 0.6, 0, 0.8), (0.1, -0.2, 0.05), 3, 4, 5, two_bone_ik=False)
HEAD = PoseKey("Head", 20)
PATH = (Waypoint(30, (0.5, 1.25)),)
STORED = Edits((HAND, HEAD), PATH, (HAND,), own_constraints=2, own_exact_pins=1)


def opened(take):
    session = Session()
    session.show(take)
    return session


def edited(take, keys=(HAND,), waypoints=()):
    session = opened(take)
    session.edit(keys, waypoints)
    session.save()
    return session


def test_the_stored_form_is_that_of_version_1(tmp_path):
    write_edits(tmp_path / "new.keys", read_edits(BASELINE))

    assert read_edits(BASELINE) == STORED
    assert json.loads((tmp_path / "new.keys").read_bytes()) == json.loads(BASELINE.read_bytes())


def test_two_labs_on_one_take_keep_each_others_keys(tmp_path):
    take = made_up_take(tmp_path)
    first, second, foot = edited(take), opened(take), PoseKey("LeftFoot", 40)

    second.edit((HAND, HEAD), PATH)
    second.save()
    first.edit((foot,), ())
    first.save()

    assert opened(take).edits == Edits((HEAD, foot), PATH)


def test_the_history_takes_no_notice_of_saved_keys(tmp_path):
    add_take(tmp_path, 1)
    edited(made_up_take(tmp_path))

    page = read_history(tmp_path)

    assert (len(list(tmp_path.glob("*.keys"))), page["total"], page["skipped"]) == (1, 1, 0)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('version": 1', 'version": 2', "Update Mocara"),
        ('"frame": 20', '"frame": 2', "out of order"),
        ('"hold": 4', '"hold": 0', r"keys\[0\].hold"),
        ("0.6", "NaN", "finite"),
        ("0.6", "9", "length 1"),
        ("{", "", "not valid JSON"),
    ],
)
def test_a_damaged_or_newer_file_is_explained_and_never_overwritten(tmp_path, old, new, message):
    take, text = made_up_take(tmp_path), BASELINE.read_text().replace(old, new, 1)
    (path := edits_path(tmp_path, take.record.job_id, SOMA)).write_text(text)

    with pytest.raises(InputError, match=message):
        read_edits(path)
    assert "not saved" in edited(take).problem
    assert path.read_text() == text


def test_keys_come_back_with_their_generation_and_their_character_only(tmp_path, shared_data):
    edited(made_up_take(tmp_path), waypoints=PATH)

    assert opened(made_up_take(tmp_path)).edits == Edits((HAND,), PATH)
    assert opened(made_up_take(tmp_path, job=2)).edits == Edits()
    assert opened(made_up_take(tmp_path, rig(shared_data, "mixamo_xbot"))).edits == Edits()


def test_a_plain_generate_clears_the_keys_keeps_the_path_and_leaves_the_old_take_its_own(tmp_path):
    session = edited(take := made_up_take(tmp_path), waypoints=PATH)
    fresh = refining.fresh(session.edits, SOMA, 60)

    assert session.show(made_by(take, fresh, job=2), fresh) is Change.CLEARED
    assert (session.edits.keys, session.edits.waypoints) == ((), PATH)
    assert session.show(take) is Change.REPLACED
    assert session.edits.keys == (HAND,)


def test_a_regeneration_keeps_the_keys_and_those_made_while_it_ran(tmp_path):
    session = edited(take := made_up_take(tmp_path))
    asked = refining.regeneration(take, session.edits, 60)
    session.edit((HAND, HEAD), ())

    assert session.show(again := made_by(take, asked, job=2), asked) is Change.KEPT
    session.save()

    assert opened(again).edits == replace(asked.edits, keys=(HAND, HEAD))
    assert opened(again).edits.met_keys == (HAND,)


def test_a_regeneration_does_not_take_the_keys_of_a_take_that_was_loaded_while_it_ran(tmp_path):
    session = edited(take := made_up_take(tmp_path))
    asked = refining.regeneration(take, session.edits, 60)
    session.show(made_up_take(tmp_path, job=7))
    session.edit((HEAD,), ())

    assert session.show(made_by(take, asked, job=2), asked) is Change.REPLACED
    assert session.edits.keys == (HAND,)


def test_keys_made_on_a_live_preview_are_saved_beside_the_take_that_was_kept(tmp_path):
    session = edited(take := made_up_take(tmp_path))
    asked = refining.regeneration(take, session.edits, 60)
    session.show(replace(made_by(take, asked, job=2, keep=False), folder=tmp_path / "scratch"), asked)
    assert session.edits.met_keys == (HAND,)

    session.edit((HAND, HEAD), ())
    session.save()

    assert opened(take).edits == Edits((HAND, HEAD))
    assert not (tmp_path / "scratch").exists()
    assert (session.show(take), session.edits) == (Change.KEPT, Edits((HAND, HEAD)))
