"""Soil: the failure wedge, ground that remembers, and a tool that digs it."""
