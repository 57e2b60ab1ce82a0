"""The Animation Lab inside the editor: its commands, and the host that it asks for assets, actors and tracks."""
