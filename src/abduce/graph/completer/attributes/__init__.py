"""Candidates, features and evidence from the attributes of entities."""
