"""The learners. Each turns examples into a model and knows no output language."""
