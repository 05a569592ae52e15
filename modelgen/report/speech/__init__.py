"""Turn the structure of a rule into English: set phrases where they fit, else word for word."""
