"""Further problems with known rules, to test the rule learner on what it was not built for."""
