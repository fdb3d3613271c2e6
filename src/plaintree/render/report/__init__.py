"""The one-file HTML report. Python works out every figure; the scripts in page/ only display them."""
