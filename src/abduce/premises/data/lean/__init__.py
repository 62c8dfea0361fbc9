"""Reading Lean 4 projects: their modules, declarations and proof dependencies."""
