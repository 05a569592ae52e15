"""Shared rewrites that lower the nodes a back end lacks."""
