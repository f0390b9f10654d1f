"""Readers of the files that fault models learn from. They know no Django."""
