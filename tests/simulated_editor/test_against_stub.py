"""Every name, parameter and type of the simulation is the 5.6 stub's, apart from the additions listed here."""

import ast
import inspect
import re
from pathlib import Path

import pytest

from tests.simulated_editor import api, stub
from tests.simulated_editor.api.values import EnumBase
from tests.simulated_editor.boundary import Method, Property, Wrapper

ADDED = {
    # SlateScripting was off when the stub was made.
    **dict.fromkeys(("ExecuteCommand", "ScriptingCommandInfo", "UICommandsScriptingSubsystem"), "5.6"),
    "IKRetargeterController.assign_ik_rig_to_all_ops": "5.7",
    "IKRetargetBatchOperation.run_batch_retarget": "5.8",
    "IKRetargetBatchOperationInputs": "5.8",
    "InterchangeGenericCommonSkeletalMeshesAndAnimationsProperties.try_auto_select_skeleton": "5.8",
    "SkeletalMesh.get_bone_parent": "5.8",
}
LOOSER_TYPES = {"SkinnedMeshComponent.leader_pose_component"}  # of the class that declares it
MEMBERS = dict(api.members())


def own_members(kind):
    """What the simulation declares, without what Python's container and enum bases add."""
    if issubclass(kind, EnumBase):
        return kind.__members__
    return {name: value for name, value in vars(kind).items() if name == "__init__" or not name.startswith("_")}


def spelled(annotation):
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    text = re.sub(r"[\w.]+\.", "", text)
    return re.sub(r"^Optional\[(.*)\]$", r"\1 | None", text).replace("Union[Text, str]", "Text")


def differs(annotation, node):
    return annotation is not inspect.Parameter.empty and spelled(annotation) != spelled(ast.unparse(node))


def signature_faults(function, node):
    """Optional parameters may be left out, but those that are taken by position are where the stub's are."""
    ours = inspect.signature(function)
    theirs = {argument.arg: argument for argument in node.args.args}
    required = list(theirs)[: len(theirs) - len(node.args.defaults)]
    defaults = dict(zip(list(theirs)[len(required) :], map(ast.unparse, node.args.defaults), strict=True))
    named = [each for each in ours.parameters.values() if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]
    positional = [each.name for each in named if each.kind is each.POSITIONAL_OR_KEYWORD]
    if positional != list(theirs)[: len(positional)] or not set(required) <= set(positional):
        yield f"takes {positional}, not {list(theirs)}"
    for each in named:
        if each.name not in theirs or (each.default is each.empty) != (each.name in required):
            yield f"differs in {each.name}"
        elif isinstance(each.default, bool | str) and repr(each.default) != defaults[each.name]:
            yield f"has another default for {each.name}"
        elif differs(each.annotation, theirs[each.name].annotation):
            yield f"has another type for {each.name}"
    if differs(ours.return_annotation, node.returns):
        yield "returns another type"


def property_faults(owner, name, ours):
    getter, listed = stub.member(owner, name), stub.editor_property(owner, name)
    if not (getter or listed):
        yield "does not exist"
        return
    kind = ast.unparse(getter.returns) if getter else listed[0]
    if ours.editor_only != (getter is None):
        yield "is an attribute in only one of them"
    if spelled(ours.kind) != kind and f"{owner}.{name}" not in LOOSER_TYPES:
        yield f"is a {kind}"
    if not ours.read_only and listed and listed[1]:
        yield "is read-only"


def member_faults(owner, name, ours):
    if isinstance(ours, Property):
        yield from property_faults(owner, name, ours)
    elif (node := stub.member(owner, name)) is None:
        yield "does not exist"
    elif not isinstance(ours, EnumBase):
        function = ours.member if isinstance(ours, Method) else ours
        if isinstance(function, classmethod) != ("classmethod" in map(ast.unparse, node.decorator_list)):
            yield "is a class method in only one of them"
        if (owner, name) != ("Class", "__init__"):
            yield from signature_faults(getattr(function, "__func__", function), node)


def test_names_signatures_and_bases_are_the_stubs():
    faults = []
    for name, ours in MEMBERS.items():
        if name in ADDED:
            continue
        if not (lineage := stub.lineage(name)):
            faults.append(f"{name} does not exist")
        elif not isinstance(ours, type):
            faults += [f"{name} {fault}" for fault in signature_faults(ours, lineage[0])]
        else:
            bases = {base.__name__ for base in ours.__mro__} & MEMBERS.keys()
            faults += [f"{name} is no {base}" for base in bases - {node.name for node in lineage}]
            for member, value in own_members(ours).items():
                if f"{name}.{member}" not in ADDED:
                    faults += [f"{name}.{member} {fault}" for fault in member_faults(name, member, value)]
    assert faults == []


def test_a_wrong_signature_would_be_noticed():
    def swapped(self, target_chain_name: "str", source_chain_name): ...

    assert len(list(signature_faults(swapped, stub.member("IKRetargeterController", "set_source_chain")))) == 2
    assert list(member_faults("AnimSequence", "enable_root_motion", Property(bool))) != []


@pytest.mark.parametrize("version", ["5.6", "5.7", "5.8"])
def test_additions_are_not_in_the_stub_and_appear_in_their_version(unreal, version):
    for path, first in ADDED.items():
        name, _, member = path.partition(".")
        assert not (stub.member(name, member) if member else stub.definition(name))
        assert hasattr(getattr(unreal, name)() if member else unreal, member or name) == (version >= first), path


def test_every_simulated_class_is_exported():
    def descendants(kind):
        return [found for child in kind.__subclasses__() for found in (child, *descendants(child))]

    ours = {kind for kind in descendants(Wrapper) + descendants(EnumBase) if kind.__module__.startswith(api.__name__)}
    assert ours <= set(MEMBERS.values())


def test_the_simulation_imports_nothing_from_mocara():
    modules = [path for path in Path(api.__file__).parents[1].rglob("*.py") if not path.name.startswith("test_")]
    assert [path.name for path in modules if re.search(r"(from|import) mocara", path.read_text("utf-8"))] == []
