"""The `forage` command. It starts the services, and is otherwise a REST client."""
