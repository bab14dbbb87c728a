"""Talking with the avatar: it hears a microphone, takes turns, and lets itself be interrupted."""
