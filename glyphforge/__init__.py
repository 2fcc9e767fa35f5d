"""Turn samples of one hand into a complete, installable Chinese font."""
