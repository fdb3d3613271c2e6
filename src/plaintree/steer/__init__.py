"""The analyst's controls: costs, monotonic constraints and edits."""
