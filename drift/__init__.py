"""Compares the adapters with the brain, and reports the differences as findings. It only reads."""
