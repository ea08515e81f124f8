"""The subcommands: each one's options, its call, and which results it prints first."""

from gpugraph.cli.commands import centrality, groups, traversals

COMMANDS = (*centrality.COMMANDS, *traversals.COMMANDS, *groups.COMMANDS)
