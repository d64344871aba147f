"""Mechanisms that a hand poses, releases and grabs. They need the extra `rover` or `ar`."""
