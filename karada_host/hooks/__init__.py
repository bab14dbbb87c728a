"""Finding plugins, calling their hooks, and what each of them is given."""
