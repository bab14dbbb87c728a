"""Chat platforms on which people talk to the avatar."""
