"""A strict stand-in for the Unreal Editor's Python, built from its API stub and documented behaviour.

It shares no code with Mocara, so a wrong set-up gives wrong motion. It is never shipped. Passing against it shows
consistency with what is known of the editor, not with the editor itself.

`editor.SimulatedEditor` is what tests hold. `api/` is what `import unreal` gives; there, a public name is the editor's
and an underscored one is the simulation's own state.
"""
