"""The strategies that have a name, and a check for a new one."""
