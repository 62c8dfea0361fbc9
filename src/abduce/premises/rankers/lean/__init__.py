"""Premise selection for Lean 4: a preselection from a large library, which the cascade then ranks."""
