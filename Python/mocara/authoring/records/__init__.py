"""All that is done with a generation's record, which `record` defines and `history` lists."""
