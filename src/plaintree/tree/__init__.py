"""The fitted tree, its typed view, and how rows find their way through it."""
