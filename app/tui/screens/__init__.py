"""The main screen, the steps from an operation to its review, and dialogs."""
