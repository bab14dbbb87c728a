"""What a host is set up with: its settings, state file, logs and clock."""
