"""Plugins that turn speech into text for `listen`."""
