"""The graphs that users upload, their models, and the decisions on their facts."""
