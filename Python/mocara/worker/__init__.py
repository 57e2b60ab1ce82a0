"""The subprocess that holds the models: HTTP service and job queue."""
