"""Shows the work: the arithmetic of each split, the rules, and the reason for each prediction."""
