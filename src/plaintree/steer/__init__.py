"""An analyst's edits of a fitted tree."""
