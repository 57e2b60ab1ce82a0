"""The subcommands of `mocara`."""
