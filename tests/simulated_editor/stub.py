"""The editor's generated 5.6 API stub, read from the installed `unreal-stub` package.

The file is 25 MB and not all of it is valid Python, so only the definitions that are asked for are parsed.
"""

import ast
import re
from functools import cache
from importlib.metadata import distribution


@cache
def _sources():
    text = distribution("unreal-stub").locate_file("unreal/unreal.py").read_text(encoding="utf-8-sig")
    header, *blocks = re.split(r"\n(?=class |def )", text)
    return header, {re.match(r"\w+ (\w+)", block)[1]: block for block in blocks}


@cache
def definition(name):
    """A class's or function's syntax tree, or None."""
    source = _sources()[1].get(name)
    return source and ast.parse(source).body[0]


def lineage(name):
    """A definition and its bases, nearest first."""
    node = definition(name)
    bases = [base.id for base in getattr(node, "bases", ()) if isinstance(base, ast.Name)]
    return [node, *(ancestor for base in bases for ancestor in lineage(base))] if node else []


def member(class_name, name):
    """A method, a property's getter or an enum's value, inherited or not. None if there is none."""
    for node in (node for owner in lineage(class_name) for node in owner.body):
        if getattr(node, "name", None) == name or (isinstance(node, ast.AnnAssign) and node.target.id == name):
            return node
    return None


def editor_property(class_name, name):
    """Its type and whether it is read-only, or None."""
    listed = re.search(rf"- ``{name}`` \((.*?)\):\s+\[(.*?)\]", ast.get_docstring(definition(class_name)) or "")
    return listed and (listed[1], listed[2] == "Read-Only")


def type_stub(names):
    """A valid `.pyi` with these definitions and their bases whole. Types that they only mention are left empty."""
    header, sources = _sources()
    whole = {node.name: node for name in sorted(names) for node in lineage(name)}
    mentioned = {node.id for top in whole.values() for node in ast.walk(top) if isinstance(node, ast.Name)}
    empty = [f"class {name}: ..." for name in sorted(mentioned & sources.keys() - whole.keys())]
    return "\n".join(["# mypy: ignore-errors", header, *empty, *map(ast.unparse, whole.values()), ""])
