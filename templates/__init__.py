"""The Jinja2 templates: one folder a language, and the HTML report."""
