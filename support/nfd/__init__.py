"""Node Feature Discovery and its topology updater."""
