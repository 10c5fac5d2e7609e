"""One module a subcommand, each with a click `command`.

They import the rest of the package inside their functions, which keeps `hpl --help` instant.
"""
