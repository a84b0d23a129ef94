"""One handler for each way in which an adapter stores its content."""
