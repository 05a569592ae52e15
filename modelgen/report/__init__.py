"""Models and verdicts in the user's words: sentences, places and the HTML report."""
