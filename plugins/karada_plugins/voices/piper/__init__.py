"""Piper: local neural voices. Only the process that `worker` runs imports the extra."""
