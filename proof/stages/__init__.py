"""The four stages of a proof. Each raises `ProofFailedError` if it fails; stages 2 to 4 yield notes for the user."""
