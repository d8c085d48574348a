"""Python's spelling of the runtime's weights, optimisers, custom functions and autocast."""
