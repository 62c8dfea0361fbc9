"""The Lean 4 integration: the Lake package in `package`, and the server that it calls."""
