"""The commands `karada check` and `karada new-skin`. They use no hook, and start no server."""
