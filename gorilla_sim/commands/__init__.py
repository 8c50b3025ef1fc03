"""A folder for each command, with its request, computing, report, plots and command line."""
