"""Paths, atomic writes and errors: the leaf that the generator, the builder and the frontend share."""
