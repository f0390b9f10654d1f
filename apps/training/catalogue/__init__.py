"""Every model that can be trained, as plain data, so that the web process never loads torch."""
