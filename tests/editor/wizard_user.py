"""An animator at the Retarget Wizard's real window."""

from tests.editor.user import press, settle, windows


def open_wizard(editor, mesh_path=None):
    """For this mesh, or else the one that a menu is about to open."""
    if mesh_path:
        editor.console(f'py Mocara.RetargetWizard("{mesh_path}")')
    editor.run_until(lambda: windows("WizardWindow") or editor.logged("error"))
    assert windows("WizardWindow"), editor.logged("error")
    return windows("WizardWindow")[0]


def click_role(window, role):
    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest

    tree, item = window.roles, window.roles.items[role]
    tree.scrollToItem(item)
    QTest.mouseClick(tree.viewport(), Qt.MouseButton.LeftButton, pos=tree.visualItemRect(item).center())
    assert tree.role == role


def correct_role(window, role, bones):
    """Clears the role, then searches for each bone and presses Enter. `bones` is a name, a list of them, or None."""
    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest

    click_role(window, role)
    if window.clear_button.isEnabled():
        press(window.clear_button)
    for bone in [bones] if isinstance(bones, str) else bones or ():
        window.bones.search.clear()
        QTest.keyClicks(window.bones.search, bone)
        QTest.keyClick(window.bones.search, Qt.Key.Key_Return)


def run_wizard(editor, mesh_path, **corrections):
    """Opens it, corrects roles as in `Neck=["neck_02"]`, saves, and waits for the retargeters."""
    window = open_wizard(editor, mesh_path)
    for role, bones in corrections.items():
        correct_role(window, role, bones)
    assert window.save_button.isEnabled(), window.status.text()
    press(window.save_button)
    settle(editor)
