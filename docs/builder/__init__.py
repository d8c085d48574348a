"""Builds the manual and its generated reference as a site."""
