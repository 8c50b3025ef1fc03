"""The pictures, a module for each command."""
