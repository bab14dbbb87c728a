"""Helpers for any plugin, built in or not. Import each from its own module.

The names in a module's `__all__` are public, and `docs/api.md` lists them.
"""
