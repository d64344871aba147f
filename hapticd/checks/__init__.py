"""Checks of this machine, a device and the service, made through the API."""
