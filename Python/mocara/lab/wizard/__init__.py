"""The Retarget Wizard: which bone of a character plays which part."""
