"""Layouts that stay on the host, for calls that stream their edges or split them among ranks."""
