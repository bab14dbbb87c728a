"""One avatar's API, the runner of its machine, and the fan-out to its viewers."""
