"""Subcommands of `karada` that need no running server."""
