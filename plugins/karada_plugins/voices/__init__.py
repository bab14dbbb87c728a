"""Voices, which turn a sentence into sound."""
