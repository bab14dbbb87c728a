"""The ways in which viewers and programs reach an avatar: the socket and REST."""
