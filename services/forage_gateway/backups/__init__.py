"""Taking a backup of the whole server, and restoring one."""
