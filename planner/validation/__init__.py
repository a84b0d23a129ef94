"""The checks that every plan must pass before it is offered."""
