"""Deciding which column plays which role, on evidence alone."""
