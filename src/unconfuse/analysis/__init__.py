"""Asking a result for figures under a report's settings. Sections and the API both ask here."""
