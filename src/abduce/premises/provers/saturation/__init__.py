"""A superposition prover whose search is guided by the ranking of the premises. It finds proofs, and no models."""
