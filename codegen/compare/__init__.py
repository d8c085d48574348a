"""Declarations set against other declarations, and against listings."""
