"""Everything that touches Unreal. The only importer of `unreal`."""
