"""From the brain to the desired state of each adapter, and the handlers that read and write adapters."""
