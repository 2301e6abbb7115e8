"""Where a training runs: in a child process, or as a Kubernetes Job."""
