"""`prove`: runs real harnesses against a mock model and checks what they send and do."""
