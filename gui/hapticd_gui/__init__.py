"""The Qt panel, `hapticd gui`. It is a client of the service."""
