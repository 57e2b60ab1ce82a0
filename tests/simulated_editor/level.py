"""The open level. It counts as saved, so its actors outlive a restart unless they are transient."""


class Level:
    def __init__(self):
        self.actors, self.selection = [], []
        self._added = 0

    def add(self, actor):
        actor._name = actor._identity = f"{type(actor).__name__}_{self._added}"
        actor._label = actor._label or actor._name
        self._added += 1
        self.actors.append(actor)
        return actor

    def find(self, identity):
        return next((actor for actor in self.actors if actor._identity == identity), None)

    def destroy(self, actor):
        self.actors.remove(actor)
        self.selection = [other for other in self.selection if other is not actor]
        for part in (actor, *actor._components):
            part._destroyed = True

    def reload(self, content):
        self.actors, self.selection = [actor for actor in self.actors if not actor._transient], []
        for component in (component for actor in self.actors for component in actor._components):
            if getattr(component, "_mesh", None) is not None:
                component._mesh = content.find(component._mesh._package)
