"""Lists the packages. The library's strategies lie outside the tree that pyproject.toml's own search could find."""

from setuptools import find_packages, setup

setup(packages=[*find_packages(include=["gorilla_sim*"]), "gorilla_sim.library"])
