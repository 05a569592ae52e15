"""The rule learner: compose candidates from a grammar, and keep those that the evidence bears out."""
