"""What the trainer shares with the services: its requests, its queue, and the models that it leaves."""
