"""The rule learner: compose candidates from a grammar, and keep what the evidence bears out."""
