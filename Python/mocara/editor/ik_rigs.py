"""Building IK Rigs. One that exists is used as it is, since animators tune them."""

import unreal

from mocara.editor import assets
from mocara.editor.meshes import Character
from mocara.runtime.errors import MocaraError

BUILT_FOR = "BuiltFor"  # the tag that holds the fingerprint of a rig's or a retargeter's character


def find_or_build(character: Character, folder: str, saver: assets.Saver) -> unreal.IKRigDefinition:
    """Chains only. Goals and solvers are left out, because the IK operations change with each engine version."""

    def fits(rig: unreal.IKRigDefinition) -> bool:
        return is_for(rig, character) and assets.tag(rig, BUILT_FOR) == character.fingerprint

    name, humanoid = f"IK_{character.name}", character.humanoid
    if found := assets.find(unreal.IKRigDefinition, folder, name, fits):
        return found
    with assets.building(unreal.IKRigDefinition, unreal.IKRigDefinitionFactory(), folder, name) as rig:
        controller, pelvis = unreal.IKRigController.get_controller(rig), character.bone(humanoid.roles.hips)
        accepted = controller.set_skeletal_mesh(character.mesh) and controller.set_retarget_root(pelvis)
        if not accepted or controller.get_retarget_root() != pelvis:
            raise MocaraError(f"The editor refused {assets.path_of(character.mesh)} as the mesh of an IK Rig.")
        for chain, (start, end) in humanoid.chains.items():
            controller.add_retarget_chain(*map(unreal.Name, (chain, start, end, "None")))
        made = {chain.lower(): (start.lower(), end.lower()) for chain, (start, end) in chains(rig).items()}
        for chain, (start, end) in humanoid.chains.items():
            if made.get(chain.lower()) != (start.lower(), end.lower()):
                raise MocaraError(f"The editor refused the chain {chain}, from {start} to {end}, in {name}.")
        assets.set_tags(rig, {BUILT_FOR: character.fingerprint})
    saver.save(rig)
    return rig


def is_for(rig: unreal.IKRigDefinition | None, character: Character) -> bool:
    return rig is not None and unreal.IKRigController.get_controller(rig).get_skeletal_mesh() == character.mesh


def chains(rig: unreal.IKRigDefinition) -> dict[str, tuple[str, str]]:
    """Each chain's first and last bone."""
    controller = unreal.IKRigController.get_controller(rig)
    start, end = controller.get_retarget_chain_start_bone, controller.get_retarget_chain_end_bone
    names = [chain.chain_name for chain in controller.get_retarget_chains()]
    return {str(name): (str(start(name)), str(end(name))) for name in names}
