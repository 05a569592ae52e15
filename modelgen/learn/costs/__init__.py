"""Learning cost function networks: pairwise preferences, and the rules that hide among them."""
