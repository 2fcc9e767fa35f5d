"""Outlines: tracing, repair and validation."""
