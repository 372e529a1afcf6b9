"""The public functions. Each is also a command, which cli.py derives from its signature and docstring.

They import what does the work when they are called, so that `--help` stays quick.
"""
