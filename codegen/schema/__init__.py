"""Operator schemas: the model, its parser, and the defaults."""
