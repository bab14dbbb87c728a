"""Ways for an agent that runs elsewhere to use the body."""
