"""The sub-path that a host is served under."""


class Urls:
    """Adds the sub-path to the host's own paths, and takes it off again."""

    def __init__(self, root: str) -> None:
        self.root = root
        """A host that is mounted in another app learns this from its first request."""

    def public(self, url: str) -> str:
        """A path of this host as clients must ask for it. Other URLs stay as they are."""
        return self.root + url if url.startswith("/") and not url.startswith("//") else url

    def local(self, url: str) -> str:
        """The reverse of `public`."""
        return url.removeprefix(self.root) if url.startswith(f"{self.root}/") else url
