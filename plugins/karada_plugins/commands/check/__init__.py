"""The commands `karada check` and `karada new-skin`. They start no server."""
